// Replaces the page with a list of the labels in its frames' figures that overlap or are cut off.

// A label's box, less the leading above and below its letters.
function ink(label) {
  const { x, y, width, height } = label.getBBox();
  return { left: x, right: x + width, top: y + 0.15 * height, bottom: y + 0.85 * height };
}

// Whether a's box reaches b's along b's own axes. Slanted boxes overlap only if that holds both ways.
function reaches(a, b) {
  const turn = b.matrix.inverse().multiply(a.matrix);
  const corners = [a.left, a.right].flatMap((x) => [a.top, a.bottom].map((y) => new DOMPoint(x, y).matrixTransform(turn)));
  const spans = (values, low, high) => Math.max(...values) > low && Math.min(...values) < high;
  return spans(corners.map((p) => p.x), b.left, b.right) && spans(corners.map((p) => p.y), b.top, b.bottom);
}

function faultsOf(svg) {
  const frame = svg.getBoundingClientRect();
  const labels = [...svg.querySelectorAll("text")].map((label) => (
    { text: label.textContent, seen: label.getBoundingClientRect(), matrix: label.getCTM(), ...ink(label) }
  ));
  return labels.flatMap((a, i) => {
    const inside = a.seen.left >= frame.left && a.seen.right <= frame.right && a.seen.top >= frame.top && a.seen.bottom <= frame.bottom;
    const near = (b) => a.seen.left < b.seen.right && b.seen.left < a.seen.right && a.seen.top < b.seen.bottom && b.seen.top < a.seen.bottom;
    const touched = labels.slice(i + 1).filter((b) => near(b) && reaches(a, b) && reaches(b, a));
    return [...(inside ? [] : [`${a.text} is cut off`]), ...touched.map((b) => `${a.text} overlaps ${b.text}`)];
  });
}

addEventListener("load", () => {
  const found = { labels: 0, faults: [] };
  for (const { title, contentDocument: page } of document.querySelectorAll("iframe")) {
    page.querySelectorAll("details").forEach((table) => (table.open = true));
    found.labels += page.querySelectorAll("svg text").length;
    if (page.documentElement.scrollWidth > page.documentElement.clientWidth) found.faults.push(`${title} scrolls sideways`);
    for (const box of page.querySelectorAll(".scroll, details .plot")) {
      const name = box.closest("details").firstElementChild.textContent;
      if (page.documentElement.clientWidth < 600 && box.scrollWidth > box.clientWidth + 1) found.faults.push(`${title}: ${name} overflows`);
    }
    for (const svg of page.querySelectorAll("svg")) {
      found.faults.push(...faultsOf(svg).map((fault) => `${title}, ${svg.firstElementChild.nextElementSibling.id}: ${fault}`));
    }
  }
  document.body.replaceChildren(Object.assign(document.createElement("output"), { textContent: JSON.stringify(found) }));
});
