document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-at]");
  if (!link) return;
  event.preventDefault();
  const video = document.querySelector(link.getAttribute("href"));
  video.closest("details")?.setAttribute("open", "");
  video.currentTime = Number(link.dataset.at);
  video.scrollIntoView({ block: "center" });
  video.focus({ preventScroll: true });
});
