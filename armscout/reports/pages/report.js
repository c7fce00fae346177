// Draws the plots, and keeps them all on one stretch of time.
const buttons = [...document.querySelectorAll("button[data-view]")];
const whole = JSON.parse(document.body.dataset.whole);
const overTime = [];
const paths = [];
let shown = null;

function show(range) {
  if (shown && shown.every((end, index) => end === range[index])) return;
  shown = range;
  for (const button of buttons) {
    button.setAttribute("aria-pressed", String(JSON.parse(button.dataset.view)) === String(range));
  }
  for (const plot of overTime) Plotly.relayout(plot, {"xaxis.range": [...range]});
  for (const {plot, traces} of paths) {
    const cut = name => traces.map(trace => trace[name].filter(
      (_, row) => range[0] <= trace.customdata[row] && trace.customdata[row] <= range[1]));
    Plotly.restyle(plot, {x: cut("x"), y: cut("y"), customdata: cut("customdata")});
  }
}

function floats({bdata}) {
  return new Float32Array(Uint8Array.from(atob(bdata), each => each.charCodeAt(0)).buffer);
}

async function draw(plot) {
  const {data, layout} = JSON.parse(plot.previousElementSibling.textContent);
  if (layout.meta?.is_path) {
    paths.push({plot, traces: data.map(({x, y, customdata}) => ({x: floats(x), y: floats(y), customdata: floats(customdata)}))});
  }
  await Plotly.newPlot(plot, data, layout, {
    responsive: true, displaylogo: false, showSendToCloud: false, typesetMath: false, doubleClick: "autosize",
    modeBarButtonsToRemove: ["select2d", "lasso2d", "resetScale2d"],
  });
  if (layout.meta?.over_time) {
    overTime.push(plot);
    plot.on("plotly_relayout", () => show(plot.layout.xaxis.autorange ? whole : [...plot.layout.xaxis.range]));
  }
}

Promise.all([...document.querySelectorAll(".plot")].map(draw)).then(() => {
  for (const button of buttons) button.addEventListener("click", () => show(JSON.parse(button.dataset.view)));
  if (whole) show(buttons.length ? JSON.parse(buttons[0].dataset.view) : whole);
  document.body.dataset.drawn = "yes";
});
