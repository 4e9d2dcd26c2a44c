// The patient's form. It owns what is typed, and the server answers whole entries; see form.py.

const PAUSE_MS = 300 // typing is sent after this long a pause, and at once on leaving the field
const RETRY_MS = 2000

const newToken = () => crypto.getRandomValues(new Uint32Array(2)).join("-")

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties)
  made.append(...children)
  return made
}

const button = (text, onclick, className = "") =>
  element("button", { type: "button", onclick, className: `patient-button ${className}` }, text)

class Form {
  constructor({ data, parentElement }) {
    this.adopted = new Set()
    this.cleared = data.cleared
    this.reveal = element("style")
    this.fields = element("div")
    this.question = element(
      "div",
      { className: "patient-question", role: "alert", hidden: true },
      "The example would replace what you entered.",
      button("Replace it", () => this.fillExample()),
      button("Keep it", () => this.ask(false)),
    )
    const real = () => !this.example && Object.values(this.texts()).some(Boolean)
    this.exampleButton = button("Fill in an example", () =>
      real() ? this.ask(true) : this.fillExample(),
    )
    const next = button("Next patient", () => this.clear())
    next.title = "Clears the form, and removes any file of patients"
    const buttons = element("div", { className: "patient-buttons" }, this.exampleButton, next)
    this.root = element("div", { className: "patient-form" })
    this.root.append(this.reveal, buttons, this.question, this.fields)
    parentElement.append(this.root)

    this.fields.oninput = ({ target }) => this.edit(target.tagName === "SELECT" ? 0 : PAUSE_MS)
    this.fields.addEventListener("focusout", () => this.pause && this.send())
    this.fields.onkeydown = ({ key }) => void (key === "Enter" && this.pause && this.send())
    this.onClick = event => {
      if (!this.root.isConnected) return document.removeEventListener("click", this.onClick)
      if (!event.target.closest(".patient-summary")) return
      this.request = newToken()
      this.send()
    }
    document.addEventListener("click", this.onClick)
  }

  // Runs whenever the server has drawn the page.
  receive({ data, setStateValue }) {
    const { entry } = data
    this.data = data
    this.post = value => setStateValue("entry", value)
    clearTimeout(this.retry)

    const layout = JSON.stringify(data.sections, (name, value) => (name === "hint" ? 0 : value))
    const isNew = entry.token.startsWith("server") && !this.adopted.has(entry.token)
    const adopt = !this.token || (isNew && !(entry.resumed && this.edited))
    this.adopted.add(entry.token)
    if (layout !== this.layout) {
      const typed = this.layout && this.texts()
      this.layout = layout
      this.build(data.sections)
      if (typed) this.show(typed)
    }
    if (adopt) {
      this.show(entry.texts)
      this.example = entry.example
      this.request = ""
      this.setToken(entry.token)
    }
    this.findEarlierDesk()

    if (entry.token !== this.token) {
      this.retry = setTimeout(() => this.root.isConnected && this.send(), RETRY_MS)
    } else if (this.request && this.request === entry.summary) {
      this.request = ""
      if (data.summary) download(data.summary)
    }
  }

  // The browser may write session storage to disk, so it holds a desk's name and never a value.
  findEarlierDesk() {
    const { key, desk, resumed } = this.data
    const earlier = sessionStorage.getItem(key)
    if (!earlier || earlier === desk || earlier === resumed || this.edited) {
      sessionStorage.setItem(key, desk)
    } else if (!this.resuming) {
      this.resuming = true
      this.post({ resume: earlier })
    }
  }

  build(sections) {
    this.inputs = new Map()
    this.fields.replaceChildren(
      ...sections.map(([title, fields]) =>
        element(
          "fieldset",
          {},
          sections.length > 1 ? element("legend", {}, title) : "",
          element("div", { className: "patient-grid" }, ...fields.map(each => this.field(each))),
        ),
      ),
    )
  }

  field({ name, label, levels, wide, hint, keys }) {
    const id = `field-${newToken()}`
    const input = levels
      ? element("select", { id }, new Option("Unknown", ""), ...levels.map(x => new Option(x, x)))
      : element("input", { id, placeholder: "Unknown", inputMode: keys, spellcheck: false })
    input.autocomplete = "off"
    input.setAttribute("aria-describedby", `${id}-hint`)
    this.inputs.set(name, input)
    return element(
      "div",
      { className: wide ? "wide" : "" },
      element("label", { htmlFor: id }, label),
      input,
      element("small", { id: `${id}-hint` }, hint),
    )
  }

  texts() {
    return Object.fromEntries([...this.inputs].map(([name, input]) => [name, input.value]))
  }

  show(texts) {
    for (const [name, input] of this.inputs) {
      const text = Object.hasOwn(texts, name) ? texts[name] : ""
      // A category that the model has not seen stays on show, and is flagged beside the risk.
      input.querySelector(".unseen")?.remove()
      if (input.options && ![...input.options].some(option => option.value === text)) {
        input.add(Object.assign(new Option(text, text), { className: "unseen" }))
      }
      input.value = text
    }
  }

  ask(open) {
    this.question.hidden = !open
    ;(open ? this.question.lastChild : this.exampleButton).focus()
  }

  fillExample() {
    this.ask(false)
    this.show(this.data.example)
    this.example = true
    this.edit(0)
  }

  clear() {
    this.question.hidden = true
    this.show({})
    this.example = false
    this.request = ""
    this.cleared = newToken()
    this.edit(0)
  }

  edit(wait) {
    this.edited = true
    this.setToken(newToken())
    clearTimeout(this.pause)
    if (wait) this.pause = setTimeout(() => this.send(), wait)
    else this.send()
  }

  setToken(token) {
    this.token = token
    const answered = `:has(> * > * > [data-entry="${CSS.escape(token)}"])`
    this.reveal.textContent = `[class*="st-key-result-"]${answered} { visibility: visible; }`
  }

  send() {
    clearTimeout(this.pause)
    this.pause = null
    const { token, example, cleared, request } = this
    this.post({ texts: this.texts(), token, example, cleared, summary: request, sent: newToken() })
  }
}

function download(page) {
  const href = URL.createObjectURL(new Blob([page], { type: "text/html" }))
  element("a", { href, download: "risk-summary.html" }).click()
  setTimeout(() => URL.revokeObjectURL(href), 10000)
}

export default function (component) {
  const parent = component.parentElement
  if (!parent.patientForm?.root.isConnected) parent.patientForm = new Form(component)
  parent.patientForm.receive(component)
}
