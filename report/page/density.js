// The density field, seen along each axis. Chart.js draws the axes, around an image.

// From pale to dark, so that a vacuum is nearly the page's white.
const SHADES = [[247, 251, 253], [190, 226, 226], [95, 184, 196], [34, 125, 178], [35, 70, 145], [12, 26, 80]];
const MARGIN = {left: 58, right: 14, top: 8, bottom: 50}; // around the image, in pixels
const ROW_WIDTH = 1110; // that of the page, less the gaps between three views
const MOST_HEIGHT = 340;
const LEAST_EDGE = 70;

function shade(share) {
    const place = Math.min(Math.max(share, 0), 1) * (SHADES.length - 1);
    const below = Math.min(Math.floor(place), SHADES.length - 2);
    return SHADES[below].map((low, channel) => low + (SHADES[below + 1][channel] - low) * (place - below));
}

// Rows are from the bottom up.
function paint(rows, highest) {
    const image = new ImageData(rows[0].length, rows.length);
    [...rows].reverse().flat().forEach((value, index) => image.data.set([...shade(value / highest), 255], 4 * index));
    const canvas = element("canvas", {width: image.width, height: image.height});
    canvas.getContext("2d").putImageData(image, 0, 0);
    return canvas;
}

// The pixels to a unit of length: the same for all three views, in one row, or in two for a long box.
function densityScale(lengths, views) {
    const margin = MARGIN.left + MARGIN.right;
    const tallest = Math.max(...views.map(({up}) => lengths[up]));
    const isLong = lengths[0] > 4 * tallest;
    const row = isLong ? views.slice(1) : views;
    const room = ROW_WIDTH - margin * row.length - (isLong ? LEAST_EDGE : 0); // its end is stretched
    return Math.min(MOST_HEIGHT / tallest, room / row.reduce((sum, {across}) => sum + lengths[across], 0));
}

function addView(parent, view, highest, scale, readout) {
    const {low, high} = report.density;
    const {across, up, sight, rows} = view;
    const edge = axis => scale * (high[axis] - low[axis]);
    const [width, height] = [across, up].map(axis => Math.max(edge(axis), LEAST_EDGE));
    const stretched = Math.abs(width / height / (edge(across) / edge(up)) - 1) > 0.01;
    const canvas = addFigure(parent, `density-${AXES[sight]}`, `Along ${AXES[sight]}${stretched ? ", stretched" : ""}`);
    const margin = MARGIN.left + MARGIN.right;
    canvas.closest("figure").style.width = `${width + margin}px`;
    // A padding in per cent is of the width, so the image keeps its shape on a narrow screen.
    canvas.closest(".plot").style.paddingTop =
        `calc((100% - ${margin}px) * ${height / width} + ${MARGIN.top + MARGIN.bottom}px)`;

    const image = paint(rows, highest);
    const plugin = {
        id: "image",
        beforeDatasetsDraw({ctx, chartArea: area}) {
            ctx.imageSmoothingEnabled = false;
            ctx.drawImage(image, area.left, area.top, area.width, area.height);
        },
        afterEvent({scales}, {event, inChartArea}) {
            const [x, y] = [scales.x.getValueForPixel(event.x), scales.y.getValueForPixel(event.y)];
            const index = (value, axis, count) => Math.floor(count * (value - low[axis]) / (high[axis] - low[axis]));
            const value = rows[index(y, up, rows.length)]?.[index(x, across, rows[0].length)];
            readout.textContent = inChartArea && event.type !== "mouseout" && value !== undefined ?
                `${number(value)} at ${AXES[across]} = ${number(x)}, ${AXES[up]} = ${number(y)}` : "";
        },
    };
    const unpadded = {paddingLeft: 0, paddingRight: 0, paddingTop: 0, paddingBottom: 0};
    const along = (index, size) => axis(withUnit(AXES[index], "length"), {
        min: low[index], max: high[index], grid: {drawOnChartArea: false},
        afterFit: fitted => Object.assign(fitted, size, unpadded),
    });
    new Chart(canvas, {
        type: "scatter",
        data: {datasets: []},
        options: {
            layout: {padding: {top: MARGIN.top, right: MARGIN.right}},
            scales: {x: along(across, {height: MARGIN.bottom}), y: along(up, {width: MARGIN.left})},
            plugins: {legend: {display: false}},
        },
        plugins: [plugin],
    });
}

function showDensity(section) {
    const turnOn = [code("grid_every = STEPS"), " in ", code("[output]")];
    if (!report.density) {
        const lack = report.checkpoint?.too_large ? "The checkpoint is too large to read for a picture. " :
                                                    "There is no grid and no checkpoint to make a picture from. ";
        return section.append(paragraph("absent", lack, ...turnOn, " turns grids on."));
    }
    const {source, step, low, high, cells, views} = report.density;
    const origin = source === "grid" ?
        [`the grid of ${cells.join(" × ")} cells at step ${whole(step)}. `,
         ...Math.max(...cells) < 20 ? [code("grid = NX NY NZ"), " in ", code("[output]"), " makes it finer."] : []] :
        [`the atoms of the checkpoint at step ${whole(step)}. For a grid, set `, ...turnOn, "."];
    const highest = views.flatMap(({rows}) => rows.flat()).reduce((most, value) => Math.max(most, value), 0) || 1;
    const figures = element("div", {className: "views"});
    const readout = element("output", {className: "quiet"});
    const bar = paint([Array.from({length: 256}, (_, index) => index)], 255);
    section.append(
        paragraph("quiet", "The mean along each line of sight through the box, from ", ...origin),
        figures,
        element("div", {className: "scale"}, withUnit("density", "density"), element("span", {}, "0"), bar,
                element("span", {}, number(highest, 3)), readout));
    const scale = densityScale(high.map((end, axis) => end - low[axis]), views);
    for (const view of views)
        addView(figures, view, highest, scale, readout);
}
