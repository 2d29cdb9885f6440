// The look that all charts share.

// Okabe and Ito's colours, which most colour-blind readers can tell apart.
const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6b5b95", "#7f7f7f"];
const INK = "#1d2733";
const PALE = "40"; // an opacity, to follow a colour

Chart.defaults.animation = false;
Chart.defaults.maintainAspectRatio = false;
Chart.defaults.color = "#47535f";
Chart.defaults.borderColor = "#e8ecf0";
Chart.defaults.font.family = "system-ui, sans-serif";

const colour = index => COLOURS[index % COLOURS.length];

// Enough digits to tell a tick from the next.
function tickText(value, index, ticks) {
    const gap = ticks.length > 2 ? Math.abs(ticks[2].value - ticks[1].value) : 0;
    if (Math.abs(value) < 1e-6 * gap)
        return "0";
    const digits = gap > 0 ? Math.ceil(Math.log10(Math.abs(value) / gap)) + 3 : 6;
    return number(value, Math.min(Math.max(digits, 3), 15));
}

function axis(title, more = {}) {
    const ticks = {callback: tickText, maxTicksLimit: 8, maxRotation: 0, includeBounds: false};
    return {type: "linear", title: {display: true, text: title}, ticks, ...more};
}

// Adds a figure to `parent`, which must be in the page, and gives its canvas.
function addFigure(parent, id, caption) {
    const canvas = element("canvas", {id});
    canvas.setAttribute("role", "img");
    canvas.setAttribute("aria-label", caption);
    const plot = element("div", {className: "plot"}, element("div", {}, canvas));
    parent.append(element("figure", {}, element("figcaption", {}, caption), plot));
    return canvas;
}

// Points are {x, y}, with a `step` where they have one. A y of null leaves a gap.
function line(label, data, borderColor, more = {}) {
    const pointRadius = data.length <= 40 ? 2 : 0;
    return {label, data, borderColor, backgroundColor: borderColor, borderWidth: 1.5, borderJoinStyle: "round",
            pointRadius, ...more};
}

function lineChart(canvas, xTitle, yTitle) {
    const callbacks = {
        title: ([{raw}]) => `${xTitle}: ${number(raw.x, 8)}` + ("step" in raw ? `, step ${whole(raw.step)}` : ""),
        label: ({dataset, raw}) => `${dataset.label}${dataset.remark ?? ""}: ${number(raw.y, 8)}`,
    };
    // Lines of one `group` share an entry of the legend.
    const labels = {boxWidth: 14, boxHeight: 2, filter: (item, {datasets}) => !datasets[item.datasetIndex].unlisted};
    const onClick = (event, item, {chart}) => {
        const {group} = chart.data.datasets[item.datasetIndex];
        chart.data.datasets.forEach((dataset, index) => {
            if (index === item.datasetIndex || (group && dataset.group === group))
                chart.setDatasetVisibility(index, item.hidden);
        });
        chart.update();
    };
    return new Chart(canvas, {
        type: "line",
        data: {datasets: []},
        options: {
            parsing: false,
            interaction: {mode: "nearest", intersect: false},
            scales: {x: axis(xTitle), y: axis(yTitle)},
            plugins: {legend: {align: "end", labels, onClick}, tooltip: {callbacks}},
        },
    });
}

function showLines(chart, datasets) {
    const ends = datasets.flatMap(({data}) => data.length ? [data[0].x, data.at(-1).x] : []);
    const [min, max] = [Math.min(...ends), Math.max(...ends)];
    Object.assign(chart.options.scales.x, min < max ? {min, max} : {min: undefined, max: undefined});
    chart.data.datasets = datasets;
    chart.update();
}
