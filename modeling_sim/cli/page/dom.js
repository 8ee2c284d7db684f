// Text reaches the page only through `element` and `textContent`, so it is never read as markup.

export const find = (selector) => document.querySelector(selector);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function download(name, text) {
  const address = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  element("a", { href: address, download: name }).click();
  URL.revokeObjectURL(address);
}

export const counted = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
