const [filters, verdict, text, shown] = ["filters", "verdict", "text", "shown"].map((id) =>
  document.querySelector(`form#${id}, form #${id}`),
);
const rows = [...document.querySelectorAll(".listing tr")];

function filter() {
  const words = text.value.toLowerCase().split(/\s+/);
  for (const row of rows) {
    const content = row.textContent.toLowerCase();
    row.hidden = !([row.dataset.verdict, ""].includes(verdict.value) && words.every((word) => content.includes(word)));
  }
  shown.value = `${rows.filter((row) => !row.hidden).length} of ${rows.length}`;
}

if (filters) {
  filters.addEventListener("input", filter);
  filters.addEventListener("submit", (event) => event.preventDefault());
  filter();
}
addEventListener("beforeprint", () => document.querySelectorAll("details").forEach((part) => (part.open = true)));
