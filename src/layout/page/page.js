// Pointing at a member, in the map or in the table, lights it in both.
for (const pair of document.querySelectorAll(".pair")) {
  const light = (member) => {
    for (const element of pair.querySelectorAll("[data-member]")) {
      element.classList.toggle("lit", element.dataset.member === member);
    }
  };
  pair.onpointerover = ({ target }) => light(target.closest("[data-member]")?.dataset.member);
  pair.onpointerleave = () => light(undefined);
}
