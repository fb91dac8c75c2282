#pragma once

#include <string_view>

namespace thalweg {

/// The style sheet of report.html: first the page, then maps, tables and charts.
constexpr std::string_view report_style = R"(
body{font:15px/1.45 system-ui,sans-serif;color:#1d2733;background:#fff;max-width:1120px;margin:0 auto;padding:28px 20px 48px;print-color-adjust:exact}
h1{font-size:28px;line-height:1.25;margin:0;overflow-wrap:anywhere}
h2{font-size:20px;margin:40px 0 14px;padding-top:14px;border-top:1px solid #dde2e8;break-after:avoid}
h3{font-size:15px;margin:0 0 6px;overflow-wrap:anywhere}
small,figcaption,dt,.muted,.introduction{color:#5b6877;font-size:13px;font-weight:400}
code{font-size:12px}
.introduction{max-width:800px;margin:-6px 0 18px;break-after:avoid}
.notice{padding:8px 12px;border-left:3px solid #d9912b;background:#fdf6ea;overflow-wrap:anywhere}
figure{margin:0;min-width:0;break-inside:avoid}
figcaption{margin-top:6px}
img,svg{display:block;width:100%}
dl{margin:0}
dd{margin:0 0 14px;overflow-wrap:anywhere}
.job{display:grid;grid-template-columns:repeat(auto-fit,minmax(260px,1fr));gap:0 28px;font-size:13px}
.job span{display:inline-block}
.figures,.panels{display:grid;gap:28px}
.figures{grid-template-columns:repeat(6,1fr)}
.continued{margin-top:28px}
.figures>figure{grid-column:span 2}
.figures:not(:has(img,table)):has(>:nth-child(4):last-child)>figure,.figures>.half{grid-column:span 3}
.figures>.double{grid-column:span 4}
.figures>.full{grid-column:1/-1}
.panels{grid-template-columns:repeat(auto-fit,minmax(min(270px,100%),1fr));row-gap:8px}
.figures svg{max-width:460px}
@media(max-width:960px){.figures>figure{grid-column:span 3}.figures>.double{grid-column:1/-1}}
@media(max-width:620px){.figures{display:flex;flex-direction:column}h1{font-size:22px}}

.top{display:flex;flex-wrap:wrap;gap:20px 28px;margin-top:20px}
.top>figure{flex:0 1 max(var(--width),300px)}
.sidebar{flex:1 1 180px}
.sidebar figure{max-width:300px}
.top dl{display:grid;grid-template-columns:repeat(auto-fill,minmax(166px,1fr));gap:0 16px;align-content:start}
.top dd{font-size:21px}
.map{position:relative;max-width:var(--width);margin-bottom:32px}
.map svg{position:absolute;inset:0;height:100%}
.outline,.flow-path{fill:none;stroke:#111;stroke-width:1.6px;stroke-linecap:round;vector-effect:non-scaling-stroke}
.flow-path{stroke:#c22;stroke-dasharray:5 5}
.scale{position:absolute;top:100%;margin-top:4px;box-sizing:border-box;height:6px;border:1.5px solid;border-top:0;font-size:12px;line-height:28px;white-space:nowrap;text-align:center}
.marker{position:absolute;width:7px;height:7px;margin:-5.5px;border:2px solid #111;border-radius:50%;background:#fff}
.marker b{position:absolute;left:11px;bottom:2px;padding:0 3px;border-radius:3px;font-size:12px;line-height:15px;background:#fffd}
.marker.crossing{border-color:#a3115d;border-radius:0;color:#a3115d}
.marker.crossing b{bottom:auto;top:2px}
.marker.flipped b{left:auto;right:11px}
.marker.catchment{border-color:transparent;background:none}
.marker.catchment b{inset:-4px auto auto 50%;transform:translateX(-50%)}
.figures img{max-height:460px;object-fit:contain}
.ramp{position:relative;max-width:420px;height:10px;margin:8px 14px 24px;font-size:12px;outline:1px solid #dde2e8}
.ramp span{position:absolute;top:10px;padding-top:5px;line-height:14px;transform:translateX(-50%);background:linear-gradient(#5b6877 0 0) top/1px 3px no-repeat}
.ramp sup{font-size:9px;line-height:0}
.classes{margin-top:6px;font-size:12px}
.classes i{display:inline-block;width:14px;height:9px;margin-right:4px;outline:1px solid #dde2e8}
.classes span{display:inline-block;margin-right:12px}

.table{overflow-x:auto}
table{border-collapse:collapse;font-size:13px;font-variant-numeric:tabular-nums}
.full table{width:100%}
th,td{padding:5px 10px;border-bottom:1px solid #e8ebef;text-align:right}
th{vertical-align:bottom;font-weight:600;border-color:#5b6877}
td{white-space:nowrap}
.text{text-align:left}
td.text{max-width:300px;white-space:normal;overflow-wrap:break-word}
tr>:first-child{padding-left:0}

svg text{font:11px Helvetica,Arial,sans-serif;fill:#3d4956;text-anchor:middle}
svg .title{font-size:12px;fill:#1d2733}
svg .start{text-anchor:start}
svg .tick-y{text-anchor:end}
.haloed{paint-order:stroke;stroke:#fff;stroke-width:3px;stroke-linejoin:round}
.grid,.frame,.line,.theory,.trunk,.tributary,.series,.contour{fill:none;stroke-linejoin:round}
.grid{stroke:#e3e7ec;stroke-width:.8}
.frame{stroke:#5b6877;stroke-width:.8}
.bars{fill:#7fae86;fill-opacity:.85;stroke:#fff;stroke-width:.6}
.band{fill:#e69f00;fill-opacity:.3}
.line{stroke:#c25400;stroke-width:2}
.median{stroke:#1d2733;stroke-dasharray:4 3}
.theory{stroke:#111;stroke-width:1.5;stroke-dasharray:6 3}
.dots{stroke:#0072b2;stroke-opacity:.6;stroke-width:4;stroke-linecap:round}
.many{stroke-width:1.8}
.dot{fill:#0072b2;fill-opacity:.6;r:2.5px}
.trunk{stroke:#0b4a80;stroke-width:2}
.tributary{stroke:#56b4e9;stroke-width:1.3}
.knickpoint{fill:#d55e00;stroke:#fff;stroke-width:.6}
.shade{shape-rendering:crispEdges}
.shade0{fill:#ececec}.shade1{fill:#d6d6d6}.shade2{fill:#bababa}.shade3{fill:#989898}.shade4{fill:#707070}.shade5{fill:#444}
.contour{stroke:#0060b0;stroke-linecap:round}
.inner{stroke-width:2.2}
.head{fill:#f08a00;stroke:#5c3000;stroke-width:.3}
.rain{fill:#56b4e9;fill-opacity:.7}
.series{stroke-width:1.6}
.series0{stroke:#0072b2}.series1{stroke:#e69f00}.series2{stroke:#009e73}.series3{stroke:#111}
.series4{stroke:#cc79a7;stroke-dasharray:6 2}.series5{stroke:#56b4e9;stroke-dasharray:3 2}.series6{stroke:#d55e00;stroke-dasharray:7 2 1.5 2}
)";

}  // namespace thalweg
