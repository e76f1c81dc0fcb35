const [filters, paper, verdict, text, shown] = ["filters", "paper", "verdict", "text", "shown"].map(
  (id) => document.querySelector(`form#${id}, form #${id}`),
);
const articles = [...document.querySelectorAll("article")];

function filter() {
  const words = text.value.toLowerCase().split(/\s+/);
  for (const article of articles) {
    const content = article.textContent.toLowerCase();
    article.hidden = !(
      [article.dataset.paper, ""].includes(paper.value) &&
      [article.dataset.verdict, ""].includes(verdict.value) &&
      words.every((word) => content.includes(word))
    );
  }
  shown.value = `${articles.filter((article) => !article.hidden).length} of ${articles.length}`;
}

filters.addEventListener("input", filter);
filters.addEventListener("submit", (event) => event.preventDefault());
// A link has to reach its claim even if a filter hides it.
addEventListener("hashchange", () => {
  const target = document.getElementById(decodeURIComponent(location.hash.slice(1)));
  if (target?.closest("article")?.hidden) {
    filters.reset();
    filter();
    target.scrollIntoView();
  }
});
addEventListener("beforeprint", () => document.querySelectorAll("details").forEach((part) => (part.open = true)));
filter();
