"use strict";
// Users' text reaches the page only through textContent, and never reaches Plotly, which would read it as markup.
const data = JSON.parse(document.getElementById("data").textContent);
const [binChoice, slider, layer, scene, list] = ["bin", "step", "polygons", "scene", "list"].map((id) => document.getElementById(id));
const TRIANGLES = [[0, 1, 3], [0, 3, 2], [4, 6, 7], [4, 7, 5], [0, 4, 5], [0, 5, 1], [2, 3, 7], [2, 7, 6], [0, 2, 6], [0, 6, 4], [1, 5, 7], [1, 7, 3]];
const EDGES = [0, 1, 3, 2, 0, 4, 5, 7, 6, 4, null, 1, 5, null, 3, 7, null, 2, 6, null];
let bin, chosen;

function element(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}

function corners({ position, size }) {
  return [0, 1, 2, 3, 4, 5, 6, 7].map((n) => position.map((start, axis) => start + size[axis] * ((n >> axis) & 1)));
}

function coordinates(points) {
  const [x, y, z] = [0, 1, 2].map((axis) => points.map((point) => point && point[axis]));
  return { x, y, z };
}

// Each shape has its points, its triangles and a colour.
function mesh(name, shapes, more) {
  const points = [], triangles = [], facecolor = [];
  for (const shape of shapes) {
    for (const triangle of shape.triangles) {
      triangles.push(triangle.map((corner) => corner + points.length));
      facecolor.push(shape.colour);
    }
    points.push(...shape.points);
  }
  const { x: i, y: j, z: k } = coordinates(triangles);
  const lighting = { ambient: 0.75, diffuse: 0.35, specular: 0, facenormalsepsilon: 0 };
  return { type: "mesh3d", name, ...coordinates(points), i, j, k, facecolor, flatshading: true, lighting, hoverinfo: "skip", ...more };
}

function solid(box) {
  return { points: corners(box), triangles: TRIANGLES, colour: box.colour };
}

function outlines(boxes, color, width) {
  const points = boxes.map(corners).flatMap((all) => EDGES.map((corner) => (corner === null ? null : all[corner])));
  return { type: "scatter3d", mode: "lines", ...coordinates(points), line: { color, width }, hoverinfo: "skip" };
}

function bearing({ polygon, position, size }) {
  const z = position[2] + size[2] + bin.size[2] / 1000;
  const triangles = polygon.slice(2).map((_, n) => [0, n + 1, n + 2]);
  return { points: polygon.map(([x, y]) => [x, y, z]), triangles, colour: "#00a05a" };
}

function draw() {
  const shown = bin.boxes.slice(0, slider.valueAsNumber);
  const [length, width, height] = bin.size;
  const thickness = Math.min(length, width) / 16;
  const deck = { position: [0, 0, -thickness], size: [length, width, thickness], colour: "#b99668" };
  const traces = [
    mesh("boxes", shown.map(solid), { hoverinfo: "none", opacity: layer.checked ? 0.25 : 1 }),
    mesh("deck", [solid(deck)]),
    outlines([deck, ...shown], "#333333", 2),
    outlines([{ position: [0, 0, 0], size: bin.size }], "#c5ccd6", 2),
    outlines(shown.slice(chosen, chosen + 1), "#d50000", 9),
    ...(layer.checked ? [mesh("polygons", shown.map(bearing))] : []),
  ];
  const axis = (name, low, high) => ({ title: { text: `${name} (${data.unit})` }, range: [low, high], showspikes: false });
  const rim = data.overhang + thickness, longest = Math.max(length, width, height);
  const ratio = { x: (length + 2 * rim) / longest, y: (width + 2 * rim) / longest, z: (height + 2 * thickness) / longest };
  const axes = { xaxis: axis("x", -rim, length + rim), yaxis: axis("y", -rim, width + rim), zaxis: axis("z", -thickness, height + thickness) };
  const view = { ...axes, aspectmode: "manual", aspectratio: ratio, camera: { eye: { x: 1, y: -1.5, z: 0.75 } } };
  const layout = { scene: view, showlegend: false, margin: { l: 0, r: 0, t: 0, b: 0 }, uirevision: binChoice.value };
  return Plotly.react(scene, traces, layout, { displayModeBar: false, responsive: true });
}

function choose(index) {
  chosen = index;
  const box = bin.boxes[index];
  const facts = box ? data.titles.map((title, n) => [title, box.cells[n]]).filter(([, text]) => text) : [];
  document.getElementById("details").replaceChildren(...facts.flatMap(([title, text]) => [element("dt", title), element("dd", text)]));
  list.querySelector(".chosen")?.classList.remove("chosen");
  list.children[index]?.classList.add("chosen");
}

function goTo(step) {
  slider.value = step;
  document.getElementById("count").textContent = `Box ${step} of ${bin.boxes.length}`;
  choose(step - 1);
  return draw();
}

function show(index) {
  bin = data.bins[index];
  const texts = { figures: bin.figures, fault: bin.fault, heading: `Loading list: ${bin.title}`, "unplaced-heading": bin.unplaced.length ? "Not placed" : "" };
  for (const [id, text] of Object.entries(texts)) document.getElementById(id).textContent = text;
  document.getElementById("unplaced").replaceChildren(...bin.unplaced.map((text) => element("li", text)));
  list.replaceChildren();
  bin.boxes.forEach((box, n) => {
    const row = list.appendChild(element("tr", ""));
    row.append(...box.cells.map((text) => element("td", text)));
    row.onclick = () => goTo(n + 1);
  });
  slider.max = bin.boxes.length;
  return goTo(bin.boxes.length);
}

document.getElementById("titles").append(...data.titles.map((title) => element("th", title)));
data.bins.forEach(({ title }, index) => binChoice.add(new Option(title, index)));
binChoice.onchange = () => show(binChoice.value);
slider.oninput = () => goTo(slider.valueAsNumber);
layer.onchange = draw;
show(0).then(() => {
  scene.on("plotly_click", ({ points }) => {
    const index = Math.floor(points[0].pointNumber / 8);
    if (index !== chosen) {
      choose(index);
      setTimeout(draw); // Plotly cannot draw from within its own event
    }
  });
  document.body.dataset.ready = "yes";
});
