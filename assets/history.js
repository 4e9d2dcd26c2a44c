// One gesture makes one entry in the browser's history. Streamlit makes none for a tab, and two for
// a change of page, the first of which has lost the address of what was open.
if (!window.bccoreHistory) {
  window.bccoreHistory = true
  const push = history.pushState.bind(history)
  const replace = history.replaceState.bind(history)
  let leadsSomewhere = false
  let entered = true

  const noteGesture = (event) => {
    if (event.type === "click" && event.detail) return // its pointerdown has been noted
    leadsSomewhere = Boolean(event.target.closest?.("a, button, [role=tab]"))
    entered = false
  }
  for (const type of ["pointerdown", "keydown", "click"]) addEventListener(type, noteGesture, true)
  addEventListener("popstate", () => (entered = true), true)

  history.pushState = history.replaceState = (state, title, url) => {
    const newPage = new URL(url ?? "", location).pathname !== location.pathname
    if (entered || !(leadsSomewhere || newPage)) return replace(state, title, url)
    entered = true
    push(state, title, url)
  }
}
