// What is cut off, or lies on something else. A sound page gives an empty list.
() => {
  const faults = [];
  const width = document.documentElement.clientWidth;
  const label = (element) => `${element.tagName} "${element.textContent.trim().slice(0, 40)}"`;
  const overlap = (a, b, slack) =>
    Math.min(a.right, b.right) - Math.max(a.left, b.left) > slack &&
    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > slack;
  const boxes = (root, selector) =>
    [...root.querySelectorAll(selector)]
      .map((element) => ({ element, box: element.getBoundingClientRect() }))
      .filter(({ box }) => box.width > 0 && box.height > 0);
  const noteOverlaps = (items, slack) =>
    items.forEach((first, place) => {
      for (const second of items.slice(place + 1)) {
        if (overlap(first.box, second.box, slack) && !first.element.contains(second.element))
          faults.push(`${label(first.element)} lies on ${label(second.element)}`);
      }
    });

  if (document.documentElement.scrollWidth > width) faults.push("the page scrolls sideways");
  const blocks = boxes(document, "h1, h2:not(#answer > h2), h3, p, dl, nav ol, table, figcaption, svg, summary");
  for (const { element, box } of blocks) {
    if (box.left < 0 || box.right > width + 1) faults.push(`${label(element)} is cut off`);
    if (element.tagName === "TABLE" && element.scrollWidth > element.parentElement.clientWidth + 1)
      faults.push(`${label(element)} is wider than its place`);
  }
  noteOverlaps(blocks, 1);

  for (const { element: svg, box: frame } of boxes(document, ".plot > svg")) {
    const texts = boxes(svg, "text");
    for (const { element, box } of texts) {
      const margins = [box.left - frame.left, frame.right - box.right, box.top - frame.top, frame.bottom - box.bottom];
      if (Math.min(...margins) < -2) faults.push(`${label(element)} is cut off by its figure`);
    }
    // The box around slanted text says little about where its letters are.
    noteOverlaps(texts.filter(({ element }) => !/rotate\((?!-?(0|90)[ )])/.test(element.getAttribute("transform"))), 3);
    if ((8.5 * frame.width) / svg.viewBox.baseVal.width < 7) faults.push(`${label(svg)} is too small to read`);
  }
  return faults;
}
