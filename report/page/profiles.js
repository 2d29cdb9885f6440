// profile.csv, one step at a time.

// Each chart's columns, as [name, label].
function profileCharts(columns) {
    const named = (...names) => names.map(name => [name, name]);
    const species = Object.keys(columns).filter(name => name.startsWith("density_")).map(name => {
        const type = Number(name.slice("density_".length));
        return [name, report.species[type - 1] || `species ${type}`];
    });
    return {
        density: species.length > 1 ? [["density", "all"], ...species] : named("density"),
        temperature: named("temperature"),
        pressure: named("pxx", "pyy", "pzz"),
        velocity: named("vx", "vy", "vz"),
    };
}

function stepsText({after, step}) {
    return after < step ? `mean of steps ${whole(after)} to ${whole(step)}` : `step ${whole(step)}`;
}

function showProfiles(section) {
    if (!report.profiles) {
        const advice = report.settings["output.profile_every"] === "0" ?
            ["There are no profiles. ", code("profile_every = STEPS"), " in ", code("[output]"), " turns them on, and ",
             code("profile = AXIS BINS"), " chooses the bins."] :
            [code("profile.csv"), " has no whole profile with the case's bins."];
        return section.append(paragraph("absent", ...advice));
    }
    const {count, joined, kept, mean} = report.profiles;
    const along = report.settings["output.profile"].split(" ")[0];
    const slider = element("input", {type: "range", autocomplete: "off", max: kept.length - 1});
    const shown = element("output", {});
    const figures = element("div", {className: "figures"});
    slider.value = kept.length - 1;
    slider.oninput = () => draw(kept[slider.value]);
    const chooseMean = checked => {
        slider.disabled = checked;
        draw(checked ? mean : kept[slider.value]);
    };
    const toggle = mean &&
        checkbox(`all the averaged part, steps ${whole(mean.after)} to ${whole(mean.step)}`, chooseMean);
    section.append(
        paragraph("quiet", `Along ${along}, from `, code("profile.csv"), ".",
                  kept.length < count && ` The slider has ${kept.length} of its ${whole(count)} profiles.`,
                  joined > 1 && ` Each point is the mean of ${whole(joined)} bins.`),
        element("div", {className: "controls"}, element("label", {}, slider, shown), toggle),
        figures);

    const charts = Object.entries(profileCharts(kept[0].columns)).map(([quantity, names]) => {
        const caption = quantity[0].toUpperCase() + quantity.slice(1);
        const chart = lineChart(addFigure(figures, `profile-${quantity}`, caption), withUnit(along, "length"),
                                withUnit(quantity, quantity));
        chart.options.scales.y.beginAtZero = quantity === "density";
        return {chart, names};
    });

    function draw(profile) {
        const {columns} = profile;
        const points = name => columns.position.map((x, bin) => ({x, y: columns[name][bin]}));
        shown.textContent = stepsText(profile);
        for (const {chart, names} of charts)
            showLines(chart, names.map(([name, label], index) => line(label, points(name), colour(index))));
    }
    draw(kept.at(-1));
}
