// A canvas would premultiply alpha and drop the low bits, so pixel values come from the PNG itself.
// Every picture here is non-interlaced RGBA, of 8 or 16 bits, with the Sub filter on each row.
async function decode(image) {
  const file = Uint8Array.from(atob(image.src.split(",")[1]), (character) => character.charCodeAt(0));
  const header = new DataView(file.buffer);
  const [width, height, sample] = [header.getUint32(16), header.getUint32(20), file[24] / 8];
  const chunks = [];
  for (let at = 8; at < file.length; at += 12 + header.getUint32(at)) {
    const type = String.fromCharCode(...file.subarray(at + 4, at + 8));
    if (type === "IDAT") chunks.push(file.subarray(at + 8, at + 8 + header.getUint32(at)));
  }
  const stream = new Blob(chunks).stream().pipeThrough(new DecompressionStream("deflate"));
  const rows = new Uint8Array(await new Response(stream).arrayBuffer());
  const [pixel, pitch] = [4 * sample, 1 + 4 * sample * width];
  return (x, y) => {
    if (x >= width || y >= height) return "none";
    const bytes = new Uint8Array(pixel);
    rows.subarray(y * pitch + 1, y * pitch + 1 + (x + 1) * pixel).forEach((byte, at) => (bytes[at % pixel] += byte));
    const level = (i) => (sample === 1 ? bytes[i] : +((256 * bytes[2 * i] + bytes[2 * i + 1]) / 257).toFixed(3));
    return [0, 1, 2, 3].map((i) => String(level(i)).padStart(3)).join(" ");
  };
}

function enliven(entry) {
  const find = (selector) => entry.querySelector(selector);
  const pictures = [find("img.expected"), find("img.actual")].filter(Boolean);
  const [zoom, split, wipe] = [find("input.zoom"), find("input.split"), find(".view.wipe")];
  const views = [...entry.querySelectorAll(".view")];
  wipe?.append(...pictures.map((picture) => Object.assign(picture.cloneNode(), { className: "" })));

  // The slider divides what is in view, so that it stays useful when zoomed in.
  const divide = () => {
    const visible = Math.min(wipe.clientWidth, wipe.firstChild.width);
    wipe.style.setProperty("--split", `${wipe.scrollLeft + (visible * split.value) / 100}px`);
    wipe.style.setProperty("--height", `${wipe.firstChild.height}px`);
  };
  const width = Math.max(...pictures.map((picture) => picture.style.getPropertyValue("--width")));
  const fit = (views[0].clientWidth - 16) / width;
  let scale = fit < 1 ? fit : Math.min(Math.floor(fit), 32);
  // Zooming closes in on the difference, until the reader scrolls elsewhere.
  const box = entry.dataset.box?.split(",").map(Number);
  let focus = box && [box[0] + box[2] / 2, box[1] + box[3] / 2];
  if (box) {
    const outline = Object.assign(document.createElement("span"), { className: "box" });
    ["left", "top", "width", "height"].forEach((side, i) => (outline.style[side] = `calc(${box[i]}px * var(--zoom))`));
    find("img.difference").after(outline);
  }
  const setScale = (next) => {
    const [{ scrollLeft, scrollTop, clientWidth, clientHeight }] = views;
    const [x, y] = focus ?? [(scrollLeft + clientWidth / 2) / scale, (scrollTop + clientHeight / 2) / scale];
    scale = next;
    entry.style.setProperty("--zoom", scale);
    zoom.nextElementSibling.value = `${+scale.toFixed(2)}×`;
    views.forEach((view) => view.scrollTo(x * scale - view.clientWidth / 2, y * scale - view.clientHeight / 2));
    if (wipe) divide();
  };
  zoom.min = Math.min(0, Math.floor(Math.log2(scale)));
  zoom.value = Math.log2(scale);
  setScale(scale);
  zoom.oninput = () => setScale(2 ** zoom.value);
  if (split) split.oninput = divide;

  let readers;
  for (const view of views) {
    view.onwheel = view.onpointerdown = () => (focus = undefined);
    view.onscroll = () => {
      if (view.matches(":hover, :focus")) views.forEach((other) => other.scrollTo(view.scrollLeft, view.scrollTop));
      if (wipe) divide();
    };
    view.onpointermove = async ({ target, clientX, clientY }) => {
      if (target === view) return;
      const corner = target.getBoundingClientRect();
      const [x, y] = [clientX - corner.left, clientY - corner.top].map((at) => Math.max(0, Math.floor(at / scale)));
      const read = await (readers ??= Promise.all(pictures.map(decode)));
      const values = pictures.map((picture, i) => `${picture.className} RGBA ${read[i](x, y)}`);
      find(".values").value = [`(${x}, ${y})`, ...values].join("    ");
    };
  }
}

for (const entry of document.querySelectorAll("details:has(img)")) {
  if (entry.open) enliven(entry);
  else entry.addEventListener("toggle", () => enliven(entry), { once: true });
}
