import { coloursOf, type Shop } from "../../core/settings/shop.ts";

export function stylesheet(shop: Shop): string {
  const { brand, onBrand } = coloursOf(shop);
  return `:root{--brand:${brand};--on-brand:${onBrand}}${RULES}`;
}

const RULES = `
:root{--ink:#161b26;--quiet:#555e6e;--line:#e3e6eb;--edge:#858d9b;color-scheme:light}
*{box-sizing:border-box;margin:0}
body{max-width:29rem;margin:0 auto;padding:clamp(1.25rem,7vw,4.5rem) 1rem 2rem;background:#f5f6f8;color:var(--ink);
  font:1rem/1.5 system-ui,-apple-system,"Segoe UI",Roboto,sans-serif;overflow-wrap:anywhere}
a{color:inherit;text-underline-offset:.2em}
:focus-visible{outline:2px solid var(--ink);outline-offset:2px}

header{display:flex;align-items:center;gap:.625rem;min-height:2.25rem;margin:0 .25rem 1rem;font-weight:600}
header img{max-width:9rem;height:2.25rem;object-fit:contain}
.initial{display:grid;place-items:center;flex:none;width:2.25rem;height:2.25rem;border-radius:.625rem;
  background:var(--brand);color:var(--on-brand)}
.test{flex:none;margin-inline-start:auto;padding:.125rem .625rem;border-radius:1rem;background:#fdeec2;color:#6b4300;
  font-size:.75rem}
main{display:grid;grid-template-columns:minmax(0,1fr);gap:1.5rem;padding:clamp(1.5rem,6vw,2rem) clamp(1.25rem,6vw,2rem);
  border-radius:1rem;background:#fff;box-shadow:0 0 0 1px #161b260d,0 2px 4px #161b2608,0 12px 32px #161b260f}
footer{display:grid;gap:.25rem;justify-items:center;margin-top:1.25rem;color:var(--quiet);font-size:.875rem;
  text-align:center}
footer a{display:inline-block;padding:.25rem .5rem}
footer>a{padding:.625rem;color:var(--ink);font-weight:500}

h1{font-size:1.375rem;font-weight:650;line-height:1.25;letter-spacing:-.01em;text-wrap:balance}
.lead{display:grid;gap:.625rem;justify-items:center;text-align:center}
.lead p:not(.alert){color:var(--quiet);text-wrap:pretty}
.lead .alert{margin-block:.25rem}
.ask h1{color:var(--quiet);font-size:1rem;font-weight:500;letter-spacing:0}
.sum{font-size:clamp(1.75rem,8.5vw,2.25rem);font-weight:700;line-height:1.25;letter-spacing:-.02em;white-space:nowrap}
.sum.long{font-size:clamp(1.125rem,5.5vw,1.75rem)}
.small{color:var(--quiet);font-size:.875rem;text-align:center;text-wrap:balance}
.sign{width:3.5rem;height:3.5rem;margin-bottom:.375rem;padding:.875rem;border-radius:50%;background:#eef0f3;color:#485162;
  fill:none;stroke:currentColor;stroke-width:2;stroke-linecap:round;stroke-linejoin:round}
.sign.done{background:#dff5e7;color:#14753c}
.sign.busy,.sign.slow,.sign.held{background:#e6edff;color:#2b4bc4}
.sign.attention{background:#fdf0cf;color:#8a5500}
.sign.declined{background:#fde7e5;color:#b3261e}
@media (prefers-reduced-motion:no-preference){.sign.busy{animation:turn 1.2s linear infinite}}
@keyframes turn{to{transform:rotate(1turn)}}
.alert{padding:.75rem 1rem;border-radius:.625rem;background:#fdf0ef;color:#8f1d17;font-size:.9375rem}
.note{padding:.75rem 1rem;border-radius:.625rem;background:#f3f5f8;color:var(--quiet);font-size:.875rem;text-align:center}
.alert.mild{background:#fdf6e3;color:#6b4300}

.summary{display:grid;gap:.5rem;padding-top:1.25rem;border-top:1px solid var(--line);font-size:.9375rem}
.summary>p{font-weight:600}
dl{display:grid;gap:.5rem}
dl div{display:flex;justify-content:space-between;gap:1rem}
dt{color:var(--quiet)}
dl div:has(b) *{color:var(--ink);font-weight:600}
dd{flex:none;max-width:65%;font-variant-numeric:tabular-nums;font-weight:500;text-align:end}

summary{padding:.875rem 0 0;border-top:1px solid var(--line);font-weight:600;cursor:pointer}
details form{margin-top:1rem}
.bank{gap:.75rem;padding:1rem;border-radius:.625rem;background:#f3f5f8}
.bank div{display:grid;gap:0}
.bank dt{font-size:.8125rem}
.bank dd{max-width:none;justify-self:start;font-weight:600;text-align:start;overflow-wrap:anywhere;user-select:all}
.reference{font-family:ui-monospace,monospace;font-size:1.125rem;letter-spacing:.06em}

form,.actions{display:grid;grid-template-columns:minmax(0,1fr);gap:1rem}
.actions{gap:.625rem}
fieldset{display:grid;gap:.5rem;min-width:0;padding:0;border:0}
legend,.field label{display:block;margin-bottom:.375rem;padding:0;font-size:.875rem;font-weight:600}
.choice,.consent{display:flex;gap:.75rem;cursor:pointer}
.choice{align-items:center;min-height:3.25rem;padding:.5rem 1rem;border:1px solid #cfd4dc;border-radius:.625rem;
  font-weight:500}
.choice:has(:checked){border-color:var(--ink);box-shadow:0 0 0 1px var(--ink)}
.consent{font-size:.9375rem}
[type=radio],[type=checkbox]{flex:none;width:1.125rem;height:1.125rem;accent-color:var(--ink)}
[type=checkbox]{margin-top:.15rem}
[type=email]{width:100%;height:3rem;padding:0 .875rem;border:1px solid var(--edge);border-radius:.625rem;font:inherit}
[aria-invalid=true]{border-color:#b3261e;box-shadow:0 0 0 1px #b3261e}
.field p{margin-top:.375rem;color:var(--quiet);font-size:.875rem}
.field [role=alert]{color:#b3261e}
.terms{color:var(--quiet);font-size:.9375rem}
form:has([data-email=false]:checked) .field,form:has([data-card=false]:checked) :is(.consent,.saving),
form:has([name=dontSaveCard]:checked) .saving{display:none}
form:has([name=dontSaveCard]:not(:checked),[name=saveCard]:checked):not(:has([data-card=false]:checked)) .by-link{display:none}
.button{display:grid;place-items:center;min-height:3.125rem;padding:.5rem 1rem;border:1px solid #0000001f;
  border-radius:.625rem;background:var(--brand);color:var(--on-brand);font:inherit;font-weight:600;text-align:center;
  text-decoration:none;cursor:pointer;box-shadow:0 1px 2px #161b261f}
.button:hover{box-shadow:0 3px 10px #161b2638}
.button.second{border-color:#cfd4dc;background:#fff;color:var(--ink)}
.actions .link{justify-self:center;padding:.5rem;font-size:.9375rem}

section{display:grid;grid-template-columns:minmax(0,1fr);gap:1rem;padding-top:1.25rem;border-top:1px solid var(--line)}
h2{font-size:1.0625rem;font-weight:650}
.quiet,.rows small{color:var(--quiet)}
.top,.rows li{display:flex;justify-content:space-between;align-items:start;gap:1rem}
.badge{flex:none;padding:.125rem .625rem;border-radius:1rem;background:#eef0f3;font-size:.8125rem;font-weight:600}
.badge.good{background:#dff5e7;color:#11602f}
.badge.warn{background:#fdeec2;color:#6b4300}
.facts{font-size:.9375rem}
.pair{display:grid;grid-template-columns:repeat(auto-fit,minmax(9rem,1fr));gap:.625rem}
.rows{display:grid;gap:.875rem;padding:0;list-style:none;font-size:.9375rem}
.rows li>:last-child{flex:none;text-align:end}
.rows small{display:block;font-size:.8125rem}
.rows a{display:inline-block;min-height:1.5rem}
`;
