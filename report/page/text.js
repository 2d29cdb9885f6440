// Elements, numbers and units. Text enters the page only as text nodes, so nothing in it is ever markup.

const report = JSON.parse(document.getElementById("data").textContent);

const AXES = ["x", "y", "z"];

const UNITS = {
    lj: {length: "σ", time: "τ", energy: "ε", temperature: "ε/k", pressure: "ε/σ³",
         velocity: "σ/τ", density: "1/σ³"},
    metal: {length: "Å", time: "ps", energy: "eV", temperature: "K", pressure: "bar",
            velocity: "Å/ps", density: "1/Å³"},
    real: {length: "Å", time: "fs", energy: "kcal/mol", temperature: "K", pressure: "atm",
           velocity: "Å/fs", density: "1/Å³"},
}[report.settings["system.units"]];

// Children are elements or strings; false and null are left out.
function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children.filter(child => child !== false && child !== null));
    return made;
}

const paragraph = (className, ...children) => element("p", {className}, ...children);
const code = text => element("code", {}, text);
const withUnit = (name, quantity) => UNITS[quantity] ? `${name} (${UNITS[quantity]})` : name;
const whole = value => Number(value).toLocaleString("en-US");
const plural = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

// At most so many significant digits, with an exponent only for the very large and the very small.
function number(value, digits = 4) {
    if (!Number.isFinite(value))
        return "–";
    const rounded = Number(value.toPrecision(digits));
    const size = Math.abs(rounded);
    return size !== 0 && (size < 1e-3 || size >= 1e6) ? rounded.toExponential().replace("e+", "e") : String(rounded);
}

function duration(seconds) {
    const sizes = Object.entries({d: 86400, h: 3600, min: 60});
    const [unit, size] = sizes.find(([, size]) => seconds >= 2 * size) ?? ["s", 1];
    return `${number(seconds / size, 3)} ${unit}`;
}

function bytes(count) {
    const power = Math.min(Math.floor(Math.log2(Math.max(count, 1)) / 10), 4);
    return `${number(count / 1024 ** power, 3)} ${["bytes", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

// From [name, value] pairs.
function tiles(pairs) {
    const tile = ([name, value]) => element("div", {}, element("dt", {}, name), element("dd", {}, value));
    return element("dl", {className: "tiles"}, ...pairs.map(tile));
}

function checkbox(text, onChange) {
    const box = element("input", {type: "checkbox", autocomplete: "off", onchange: () => onChange(box.checked)});
    return element("label", {}, box, text);
}
