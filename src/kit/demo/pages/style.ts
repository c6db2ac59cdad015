export const STYLE = `
:root{--ink:#161b26;--quiet:#565f70;--line:#e3e6eb;--paper:#f5f6f8;--brand:#0f5c4d;--tint:#e6f4ef;--night:#0c2622}
*{box-sizing:border-box;margin:0}
body{background:var(--paper);color:var(--ink);font:1rem/1.5 system-ui,-apple-system,"Segoe UI",Roboto,sans-serif}
a{color:var(--brand);text-underline-offset:.2em}
button{color:inherit;font:inherit;cursor:pointer}
:focus-visible,label:has(:focus-visible){outline:2px solid #2b4bc4;outline-offset:2px}
.wrap{width:min(72rem,100% - 2rem);margin-inline:auto}
header{padding:1.25rem 0 4.5rem;background:var(--night);color:#fff}
nav{display:flex;flex-wrap:wrap;align-items:center;gap:.25rem 1.25rem;margin-bottom:2.25rem;font-size:.9375rem}
nav a{padding:.25rem 0;color:#cfe6df;text-decoration:none}
nav a:first-child{margin-right:auto;color:#fff;font-size:1.125rem;font-weight:700}
@media (max-width:30rem){nav a:first-child{width:100%}}
nav small{margin-left:.25rem;color:#7fdcc0;font-size:inherit;font-weight:400}
h1{font-size:clamp(1.625rem,5vw,2.5rem);line-height:1.15;letter-spacing:-.02em;text-wrap:balance}
header p{max-width:46rem;margin-top:.75rem;color:#cfe6df;font-size:1.0625rem;overflow-wrap:anywhere}
main.wrap{margin-top:-2.5rem;padding-bottom:3rem}
footer{padding-bottom:2.5rem;color:var(--quiet);font-size:.875rem;text-align:center}
main,.stack,.columns{display:grid;grid-template-columns:minmax(0,1fr);gap:1.25rem;align-content:start}
@media (min-width:60rem){.columns{grid-template-columns:25rem minmax(0,1fr)}.flipped{grid-template-columns:minmax(0,1fr) 22rem}}
.card{padding:1.25rem;border-radius:.875rem;background:#fff;box-shadow:0 0 0 1px #161b260f,0 6px 20px #161b260d}
h2{display:flex;align-items:center;gap:.5rem;margin-bottom:.875rem;font-size:1.0625rem}
h2 b{display:grid;place-items:center;width:1.5rem;height:1.5rem;border-radius:50%;background:var(--night);color:#fff;
  font-size:.8125rem}
h3,legend{margin:1.25rem 0 .5rem;padding:0;color:var(--quiet);font-size:.75rem;font-weight:650;letter-spacing:.05em;
  text-transform:uppercase}
.quiet,small{color:var(--quiet);font-size:.875rem}
.empty{padding:1.25rem;border:1px dashed #c5cbd5;border-radius:.625rem;color:var(--quiet);font-size:.9375rem;text-align:center}

fieldset{display:grid;gap:.5rem;min-width:0;margin-bottom:1rem;padding:0;border:0}
legend{margin-top:0}
.products{grid-template-columns:repeat(3,1fr)}.providers{grid-template-columns:1fr 1fr}
label{position:relative;padding:.5rem .75rem;border:1px solid #cfd4dc;border-radius:.625rem;font-size:.9375rem;cursor:pointer}
label input{position:absolute;inset:0;width:100%;height:100%;opacity:0;cursor:pointer}
label:has(:checked){border-color:var(--brand);background:var(--tint);box-shadow:0 0 0 1px var(--brand)}
.products label{display:grid;justify-items:center;gap:.25rem;padding:.75rem .25rem .5rem}
.products svg{width:2.75rem;fill:none;stroke:var(--brand);stroke-width:1.25;stroke-linecap:round;stroke-linejoin:round}
.providers label{display:flex;align-items:center;justify-content:space-between;gap:.25rem}
.providers small{font-size:.75rem}
.button{display:inline-block;padding:.625rem 1rem;border:1px solid #cfd4dc;border-radius:.625rem;background:#fff;
  color:var(--ink);font-size:.9375rem;font-weight:600;text-align:center;text-decoration:none}
.button.first{border-color:var(--brand);background:var(--brand);color:#fff}
.button.wide{width:100%}.button:hover,.story:hover{box-shadow:0 2px 10px #161b2626}
.buttons{display:flex;flex-wrap:wrap;gap:.5rem;margin-top:1rem}
.switch{display:flex;align-items:center;justify-content:space-between;gap:1rem;width:100%;padding:.375rem 0;border:0;
  background:none;font-weight:600;line-height:1.3;text-align:left}
.switch small{display:block;font-weight:400}
.switch::after{content:"";flex:none;width:2.5rem;height:1.5rem;border-radius:1rem;
  background:radial-gradient(circle at .75rem,#fff .53rem,#0000 .58rem) #858d9c}
.switch[aria-checked=true]::after{background:radial-gradient(circle at 1.75rem,#fff .53rem,#0000 .58rem) #c2410c}
.skip{margin-top:.75rem}

.totals{display:grid;grid-template-columns:repeat(auto-fit,minmax(7.5rem,1fr));gap:.5rem}
@media (max-width:30rem){.totals div:last-child:nth-child(odd){grid-column:span 2}}
.totals div{display:flex;flex-direction:column-reverse;justify-content:flex-end;padding:.625rem .875rem;border-radius:.625rem;
  background:var(--paper)}
.totals div:last-child{background:var(--tint)}
dt{color:var(--quiet);font-size:.8125rem}
dd{font-size:1.375rem;font-weight:700;line-height:1.3;font-variant-numeric:tabular-nums;letter-spacing:-.02em}
ul,ol{padding:0;list-style:none}
.rows li{display:grid;grid-template-columns:auto minmax(0,1fr) auto;align-items:baseline;gap:.75rem;padding:.4375rem 0;
  border-top:1px solid var(--line);font-size:.9375rem;overflow-wrap:anywhere}
.rows.plain li{grid-template-columns:minmax(0,1fr) auto}
.scroll{max-height:28rem;overflow-y:auto}
@media (max-width:30rem){.log time{display:none}.log code{font-size:.75rem}.rows.log li{gap:.25rem}.rows.log li{grid-template-columns:minmax(0,1fr) auto}
  .buttons>*{flex:auto}.buttons .button{width:100%}.buttons>a.button{width:auto}}
time,code{font:.8125rem ui-monospace,SFMono-Regular,Menlo,monospace}
time{color:var(--quiet);white-space:nowrap}
.tag{padding:.125rem .5rem;border-radius:1rem;background:#eceef2;color:#434b5a;font-size:.75rem;font-weight:600;white-space:nowrap}
.tag.good{background:#d9f3e3;color:#0f5f30}.tag.busy{background:#e3ebff;color:#2343b5}
.tag.warn{background:#fdeec2;color:#6b4300}.tag.bad{background:#fde3e0;color:#a01d15}
.timeline li{grid-template-columns:auto minmax(0,1fr);font-size:.875rem}
.timeline .delivery,.timeline .look_up,.timeline .ledger{color:var(--quiet)}

.stories{display:grid;grid-template-columns:repeat(auto-fill,minmax(15.5rem,1fr));gap:.625rem}
.story{display:grid;align-content:start;gap:.25rem;width:100%;height:100%;padding:.875rem 1rem;border:1px solid #d9dde4;
  border-radius:.625rem;background:#fff;font-weight:600;line-height:1.35;text-align:left}
.story small{font-weight:400}.story:hover{border-color:var(--brand)}
.steps li{position:relative;padding:.375rem 0 .375rem 1.75rem;overflow-wrap:anywhere}
.steps li::before{content:"→";position:absolute;left:0;color:var(--quiet)}
.steps .held{color:#0f5f30}.steps .held::before{content:"✓";color:inherit}
.steps .broke{color:#a01d15;font-weight:600}.steps .broke::before{content:"✗";color:inherit}
`;
