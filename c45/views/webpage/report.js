// The tree folds without this; it adds the buttons and the search.
const controls = document.querySelector(".controls");
if (controls) {
  const folds = [...document.querySelectorAll("#model details")];
  const atFirst = new Set(folds.filter((fold) => fold.open));
  const rows = [...document.querySelectorAll(".row[data-node]")];
  const search = controls.querySelector("input");
  const plain = (text) => text.toLowerCase().replaceAll("≤", "<=");
  const words = rows.map((row) => {
    const parts = [...row.firstChild.childNodes].filter((part) => part.nodeName !== "SMALL");
    return plain(parts.map((part) => part.textContent).join(""));
  });

  const show = (isOpen, query = "") => {
    const above = new Set();
    let count = 0;
    rows.forEach((row, place) => {
      if (!row.classList.toggle("found", query !== "" && words[place].includes(query))) return;
      count += 1;
      let fold = row.nodeName === "SUMMARY" ? row.parentElement : row;
      while ((fold = fold.parentElement.closest("details")) && !above.has(fold)) above.add(fold);
    });
    for (const fold of folds) fold.open = count ? above.has(fold) : isOpen(fold);
    controls.querySelector("output").textContent = query && `${count} found`;
  };

  const choices = { all: () => true, none: () => false, first: (fold) => atFirst.has(fold) };
  for (const button of controls.querySelectorAll("button")) {
    button.onclick = () => {
      search.value = "";
      show(choices[button.dataset.open]);
    };
  }
  search.oninput = () => show(choices.first, plain(search.value.trim()));
  controls.hidden = false;
}

// A link to a deep subtree opens it.
for (const link of document.querySelectorAll(".tree a")) {
  link.onclick = () => {
    document.getElementById(link.hash.slice(1)).closest("details").open = true;
  };
}
