// Ensures that a link in the URL is opened exactly once.

const hasLinkParameter = (url) => new URL(url, location).searchParams.has("s");

function watchUrl() {
  // Streamlit removes the link from the URL with `pushState`, so Back would open it again.
  const pushState = history.pushState.bind(history);
  history.pushState = (state, title, url) =>
    hasLinkParameter(location) && !hasLinkParameter(url) ? history.replaceState(state, title, url) : pushState(state, title, url);

  // A complete link pasted over a truncated one differs only in the fragment, which causes no reload.
  addEventListener("hashchange", () => hasLinkParameter(location) && location.reload());
}
