/** The console's whole stylesheet. It is sent inline, and the content security policy names its hash. */
export const STYLE = `
:root{color-scheme:light dark;--page:#f6f7f9;--card:#fff;--ink:#1a2230;--soft:#566074;--line:#e2e5eb;--edge:#8790a2;
--accent:#3b4bd0;--on-accent:#fff;--tint:#eceefc;--bar:#6573e3;--good:#12633a;--good-bg:#e0f5e8;--warn:#794c00;--warn-bg:#fdf0d3;
--bad:#a8201a;--bad-bg:#fde8e6;--plain-bg:#eceef2}
@media (prefers-color-scheme:dark){:root{--page:#12151c;--card:#1a1e28;--ink:#e7eaf0;--soft:#a3acbd;--line:#2b313f;--edge:#707a8e;
--accent:#a3aeff;--on-accent:#12151c;--tint:#262c4a;--bar:#7c89f0;--good:#86dfab;--good-bg:#153524;--warn:#f3ca76;--warn-bg:#3a2d10;
--bad:#ffa8a1;--bad-bg:#451b19;--plain-bg:#2b313f}}
*{box-sizing:border-box}
body{margin:0;background:var(--page);color:var(--ink);overflow-wrap:anywhere;
font:14px/1.5 -apple-system,BlinkMacSystemFont,"Segoe UI",Roboto,"Liberation Sans",sans-serif}
h1,h2,h3,p,ol,ul,dl,dd,pre,figure{margin:0;padding:0}
ol,ul{list-style:none}
h1{font-size:1.5rem;line-height:1.25;letter-spacing:-.015em}
h2{font-size:.95rem}
a{color:var(--accent);text-decoration:none}
a:hover,p a,.timeline a{text-decoration:underline}
:focus-visible{outline:2px solid var(--accent);outline-offset:2px}
code,pre{font:.86em/1.55 ui-monospace,SFMono-Regular,Menlo,Consolas,monospace}
pre{white-space:pre-wrap;padding:1rem;tab-size:2}
small,.soft{color:var(--soft);font-weight:400}
small{font-size:.8rem}
td small,dd small{display:block}
time,.sum{white-space:nowrap;font-variant-numeric:tabular-nums}
.unseen,.skip:not(:focus){position:absolute;width:1px;height:1px;overflow:hidden;clip-path:inset(50%);white-space:nowrap}
.skip{position:fixed;z-index:2;margin:.5rem;padding:.5rem 1rem;background:var(--card)}

.shell{display:grid;grid-template:auto 1fr/13.5rem minmax(0,1fr);min-height:100vh}
.side{grid-row:span 2;background:var(--card);border-right:1px solid var(--line)}
.side>div{position:sticky;top:0;padding:1rem .75rem}
.brand{display:flex;gap:.6rem;align-items:center;padding:.2rem .6rem 1.1rem;font-weight:650;color:var(--ink);line-height:1.25}
.brand small{display:block}
.mark{flex:none;display:grid;place-items:center;width:2rem;height:2rem;border-radius:.5rem;background:var(--accent);color:var(--on-accent)}
.side nav a{display:flex;align-items:center;gap:.6rem;margin-bottom:2px;padding:.42rem .6rem;border-radius:.4rem;color:var(--ink);white-space:nowrap}
.side nav a:hover{background:var(--page);text-decoration:none}
.side nav a[aria-current]{background:var(--tint);color:var(--accent);font-weight:600}
.side nav .badge{margin-left:auto}
.icon{flex:none;width:1rem;height:1rem;fill:none;stroke:currentColor;stroke-width:1.4;stroke-linecap:round;stroke-linejoin:round;opacity:.75}
.top{display:flex;gap:1rem;align-items:center;padding:.75rem 2rem;border-bottom:1px solid var(--line);background:var(--card)}
.top [role=search]{flex:1;max-width:34rem;margin-right:auto}
.top input{background:var(--page)}
.who{display:flex;gap:.75rem;align-items:center}
main{display:grid;grid-template-columns:minmax(0,1fr);gap:1.1rem;align-content:start;width:100%;max-width:84rem;padding:1.6rem 2rem 3rem}
main:focus{outline:0}
.alone{max-width:25rem;margin:12vh auto 0;padding:1rem}
.alone .brand{padding:0}
.head{display:flex;flex-wrap:wrap;gap:.75rem 1rem;align-items:end;justify-content:space-between}
.head h1{display:flex;flex-wrap:wrap;gap:.2rem .6rem;align-items:center}
.head p{margin-top:.25rem;color:var(--soft)}
.up{display:inline-block;margin-bottom:.25rem;font-weight:600;font-size:.82rem}
.split{display:grid;grid-template-columns:minmax(0,1fr) 21rem;gap:1.1rem;align-items:start}
.stack{display:grid;grid-template-columns:minmax(0,1fr);gap:1.1rem}
.narrow{max-width:36rem}

.card{background:var(--card);border:1px solid var(--line);border-radius:.6rem}
.card>header>h2{margin-right:auto}
.card>header{min-height:3.1rem;display:flex;flex-wrap:wrap;gap:.4rem 1rem;justify-content:space-between;align-items:center;padding:.5rem 1rem;border-bottom:1px solid var(--line)}
.pad{display:grid;grid-template-columns:minmax(0,1fr);gap:1rem;padding:1rem}
.empty{padding:2.4rem 1rem;text-align:center;text-wrap:balance;color:var(--soft)}
.empty strong{display:block;color:var(--ink);font-size:.95rem}
.note{padding:.7rem 1rem;border-radius:.5rem}
.note a{color:inherit}
.badge{display:inline-block;padding:.05rem .5rem;border-radius:1rem;font-size:.76rem;font-weight:600;line-height:1.6;letter-spacing:0;white-space:nowrap}
.plain{background:var(--plain-bg);color:var(--soft)}
.good{background:var(--good-bg);color:var(--good)}
.warn{background:var(--warn-bg);color:var(--warn)}
.bad{background:var(--bad-bg);color:var(--bad)}
.figures{display:flex;flex-wrap:wrap;gap:1rem 1.5rem;padding:1rem}
.figures>div{flex:1 1 auto}
dt{color:var(--soft);font-size:.8rem}
.figures dd{font-size:1.25rem;font-weight:650;letter-spacing:-.01em}
.figures .soft{font-size:.8rem}
.facts{display:grid;grid-template-columns:minmax(0,1fr);gap:.7rem;padding:1rem}
.rows>li{display:grid;gap:.35rem;padding:.75rem 1rem}
.rows>li+li{border-top:1px solid var(--line)}
.line{display:flex;flex-wrap:wrap;gap:0 1rem;justify-content:space-between;align-items:baseline}
.alarm{display:flex;flex-wrap:wrap;justify-content:space-between;align-items:center;background:var(--warn-bg);border-color:transparent}
.alarm h2 a{color:var(--warn)}

.scroll{overflow-x:auto;position:relative}
table{width:100%;border-collapse:collapse;overflow-wrap:normal}
th,td{padding:.55rem .6rem;text-align:left;vertical-align:baseline}
tr>:first-child{padding-left:1rem}
tr>:last-child{padding-right:1rem}
th{color:var(--soft);font-size:.78rem;font-weight:600}
td{border-top:1px solid var(--line)}
td bdi{display:inline-block;max-width:22rem;overflow-wrap:break-word}
td a bdi,td small bdi,td code bdi{display:inline;overflow-wrap:anywhere}
@media (min-width:1000px){td .who bdi{display:inline-block;overflow-wrap:break-word}}
.end+:not(.end){padding-left:1.5rem}
td:first-child a{font-weight:600}
tbody tr:hover{background:var(--page)}
tfoot td{font-weight:650;border-top:1px solid var(--edge)}
.end{text-align:right;font-variant-numeric:tabular-nums}
.end .buttons{justify-content:end;flex-wrap:nowrap}
.pager{display:flex;gap:.5rem;justify-content:end;padding:.6rem 1rem;border-top:1px solid var(--line)}

.buttons,.tabs,.filters{display:flex;flex-wrap:wrap;gap:.5rem;align-items:center}
.button{display:inline-block;padding:.38rem .8rem;border:1px solid var(--line);border-radius:.42rem;background:var(--card);color:var(--ink);
font:inherit;font-weight:600;white-space:nowrap;cursor:pointer;box-shadow:0 1px 1px #0000000f}
.button:hover{border-color:var(--edge);text-decoration:none}
.button.first{background:var(--accent);border-color:var(--accent);color:var(--on-accent)}
td .button{padding:.15rem .6rem;font-size:.82rem}
.tabs{gap:.25rem}
.tabs a{padding:.28rem .7rem;border-radius:1rem;color:var(--soft);font-weight:600;white-space:nowrap}
.tabs a[aria-current]{background:var(--tint);color:var(--accent)}
.filters{align-items:end;gap:.75rem}
.card>.sift{border:0}
.sift+*{border-top:1px solid var(--line)}
.sift .filters{padding:0 1rem 1rem}
.sift .filters>div{flex:1 1 8rem}
label{display:block;margin-bottom:.2rem;font-weight:600;font-size:.85rem}
input,select,textarea{width:100%;min-height:2.2rem;padding:.35rem .6rem;border:1px solid var(--edge);border-radius:.42rem;background:var(--card);color:inherit;font:inherit}
.tick{display:flex;gap:.7rem}
.tick input{flex:none;width:1.5rem;height:1.5rem;min-height:0;margin:0;accent-color:var(--accent)}
::placeholder{color:var(--soft)}
[aria-invalid=true]{border-color:var(--bad);outline-color:var(--bad);outline-offset:0}
.wrong{color:var(--bad);margin-top:.35rem}
.facts+.pad{padding-top:0}
main:not(:has(time)) .zone{display:none}
summary{padding:.6rem 1rem;cursor:pointer;color:var(--accent);font-weight:600}
.card>details{border-top:1px solid var(--line)}

.timeline{padding:1rem 1rem .2rem}
.timeline>li{position:relative;margin-left:.3rem;padding:0 0 .9rem 1.2rem;border-left:1px solid var(--line)}
.timeline>li:last-child{border-color:transparent}
.timeline>li::before{content:"";position:absolute;left:-5px;top:.35rem;width:9px;height:9px;border-radius:50%;background:var(--edge);box-shadow:0 0 0 4px var(--card)}
.timeline>.is-money::before{background:var(--good)}
.timeline>.is-trouble::before{background:var(--warn)}
.timeline .key{font-weight:600}

.chart{padding:0 1rem .75rem}
.chart svg{display:block;width:100%;height:13rem;overflow:visible;font-size:11px}
.chart line{stroke:var(--line)}
.chart text{fill:var(--soft)}
.chart rect{fill:var(--bar)}
.chart rect:hover{fill:var(--accent)}
.plot{padding:.5rem 0 1.4rem 2.6rem}

@media (max-width:68rem){.split{grid-template-columns:minmax(0,1fr)}}
@media (max-width:48rem){
.shell{grid-template:auto auto 1fr/minmax(0,1fr)}
.side{grid-row:auto;border:0}
.side>div{position:static;padding:.75rem 0 0}
.side .brand{max-width:55%;padding:0 1rem .6rem}
.side nav{display:flex;position:relative;overflow-x:auto;padding:.2rem 1.5rem .2rem .75rem;scrollbar-width:none}
.side nav a{padding:.55rem .7rem}
.icon{display:none}
.top{padding:.4rem 1rem .75rem}
.who{position:absolute;top:.75rem;right:1rem}
.who>span{display:none}
.top [role=search]{max-width:none}
main{padding:1.1rem 1rem 2rem}
input,select,textarea{font-size:1rem}
.button,td .button{padding:.5rem .85rem;font-size:inherit}
.filters{display:grid;grid-template-columns:repeat(2,minmax(0,1fr))}
.filters .button{grid-column:span 2}
.figures>div{flex:1 0 40%}
.tabs{flex-wrap:nowrap;overflow-x:auto;position:relative;max-width:100%;padding:.25rem 1.5rem .25rem .25rem;scrollbar-width:none}
.tabs,.side nav{mask-image:linear-gradient(to left,transparent,#000 1.5rem)}
td bdi{display:inline;overflow-wrap:anywhere}
td .buttons{margin-top:.3rem}
.stacked thead{position:absolute;clip-path:inset(50%);width:1px;height:1px;overflow:hidden}
.stacked,.stacked tbody,.stacked tfoot{display:block}
.stacked tr{display:block;padding:.7rem 1rem}
.stacked tr+tr,.stacked tfoot tr{border-top:1px solid var(--line)}
.stacked tr>td,.stacked tr>.end+td{display:flex;gap:1rem;justify-content:space-between;align-items:baseline;padding:.1rem 0;border:0;text-align:right}
.stacked td::before{content:attr(data-label);flex:none;color:var(--soft);font-size:.82rem;font-weight:400}
.stacked tr>td:first-child{display:block;text-align:left;font-size:1rem}
.stacked td:first-child::before,.stacked tr>td:empty{display:none}
}
@media print{.side,.top,.buttons,.filters{display:none}.shell{display:block}}
`;
