// Where the run's time went.

const STAGES = {
    step: "forces and motion",
    list: "neighbour lists",
    sort: "sorting",
    copy: "copies",
    wait: "waiting",
    storage: "output, alongside",
};

function showStages(section) {
    if (!report.summary)
        return section.append(paragraph("absent", "These times are in ", code("summary.json"),
                                        ", which a run writes when it ends. Until then, see ",
                                        code("ringmd ctl DIRECTORY status"), "."));
    const {stage_seconds: seconds, seconds: total} = report.summary;
    const names = Object.keys(STAGES);
    if (!(total > 0 && seconds.step > 0))
        return section.append(paragraph("absent", "The run ended without timing its steps."));
    const share = name => ` (${(100 * seconds[name] / total).toFixed(1)} %)`;
    section.append(paragraph("quiet", `Of rank 0, since it last started. Its time loop took ${duration(total)}.`));
    new Chart(addFigure(section, "stages-chart", "Seconds, and their share of the time loop"), {
        type: "bar",
        data: {
            labels: names.map(name => `${name}: ${STAGES[name]}`),
            datasets: [{data: names.map(name => seconds[name]),
                        backgroundColor: names.map(name => name === "storage" ? COLOURS.at(-1) : COLOURS[0])}],
        },
        options: {
            indexAxis: "y",
            scales: {
                x: axis("time (s)"),
                y: {grid: {display: false}},
                amounts: {type: "category", axis: "y", position: "right", offset: true, grid: {display: false},
                          labels: names.map(name => `${number(seconds[name], 3)} s${share(name)}`)},
            },
            plugins: {legend: {display: false}, tooltip: {enabled: false}},
        },
    });
}
