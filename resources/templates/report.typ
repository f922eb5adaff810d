// The PDF report. Its content arrives as JSON strings, which Typst never parses as markup.
#let report = json(bytes(sys.inputs.report))
#let get-colour(name) = rgb(report.colours.at(name))
#let get-direction(is-rtl) = if is-rtl { rtl } else { ltr }
#let hairline = 0.4pt + get-colour("rule")
#let render-small(body) = text(size: 8pt, fill: get-colour("grey"), body)
#let truncate-text(message, max-length) = {
  let clusters = message.clusters()
  if clusters.len() > max-length { clusters.slice(0, max-length).join() + "…" } else { message }
}

#set document(title: report.title, author: if report.author == "" { () } else { report.author })
#set text(font: report.sans, size: 9.5pt, fill: get-colour("ink"), lang: "en", region: "gb", hyphenate: false)
#set par(leading: 0.62em, spacing: 1.05em, linebreaks: "simple")
#set page(
  width: report.paper.at(0) * 1pt,
  height: report.paper.at(1) * 1pt,
  margin: (x: report.margin * 1pt, top: report.margin * 1pt - 4pt, bottom: report.margin * 1pt + 2pt),
  footer: context render-small(grid(
    columns: (1fr, auto),
    gutter: 12pt,
    truncate-text(report.title, 80),
    [Page #counter(page).display("1 of 1", both: true)],
  )),
)
// An empty box lets a line break, and adds nothing to text that is copied out.
#show regex("[!-~\\p{Latin}\\p{Cyrillic}\\p{Greek}]{" + str(report.max_word_length + 1) + ",}"): word => {
  word.text.clusters().join(box())
}
#show heading.where(level: 1): node => block(
  width: 100%, above: 24pt, below: 11pt, inset: (bottom: 6pt), stroke: (bottom: hairline), sticky: true,
  text(size: 13.5pt, weight: "bold", fill: get-colour("accent"), node.body),
)
#show heading.where(level: 2): node => block(
  above: 16pt, below: 8.5pt, sticky: true, text(size: 9.5pt, weight: "bold", node.body),
)

#let render-paragraph(node) = {
  if node.style == "heading" {
    heading(level: 2, node.text)
  } else if node.style == "lead" {
    block(below: 13pt, text(size: 11.5pt, node.text))
  } else if node.style == "small" {
    block(render-small(node.text))
  } else if node.style == "code" {
    block(width: 100%, fill: get-colour("ground"), inset: 8pt, radius: 2pt, text(font: report.mono, size: 8.3pt, node.text))
  } else {
    text(dir: get-direction(node.rtl), block(width: 100%, node.text))
  }
}

#let render-bullets(node) = list(marker: text(fill: get-colour("accent"))[•], spacing: 0.8em, ..node.items)

#let render-facts(node) = block(breakable: node.items.len() > 10 or node.items.flatten().map(str.len).sum() > 2000, grid(
  columns: (node.label_fraction * 100%, 1fr), column-gutter: 10pt, row-gutter: 0.85em,
  ..node.items.map(((label, value)) => (text(fill: get-colour("grey"), label), value)).flatten(),
))

#let render-figures(node) = block(above: 12pt, below: 15pt, breakable: false, grid(
  columns: (1fr,) * node.items.len(), column-gutter: 8pt, fill: get-colour("ground"), inset: 9pt,
  ..node.items.map(((label, value, detail)) => stack(
    spacing: 7pt,
    render-small(label),
    text(size: if value.len() > 11 { 14pt } else { 17pt }, weight: "bold", fill: get-colour("accent"), value),
    render-small(detail),
  )),
))

#let render-verdicts(node) = grid(
  columns: (10pt, 1fr), column-gutter: 4pt, row-gutter: 0.85em,
  ..node.items.map(((severity, message)) => (
    align(center, text(weight: "bold", fill: get-colour(severity), report.signs.at(severity))),
    message,
  )).flatten(),
)

#let render-charts(node) = block(above: 13pt, below: 13pt, breakable: false, grid(
  columns: (1fr,) * node.items.len(), column-gutter: report.gutter * 1pt,
  ..node.items.map(chart => {
    image(bytes(chart.svg), format: "svg", width: 100%, alt: chart.title)
    if chart.caption != "" { block(above: 5pt, render-small(chart.caption)) }
  }),
))

#let render-table(node) = block(above: 15pt, below: 14pt, breakable: node.rows.len() > 14 or node.rows.flatten().map(str.len).sum(default: 0) > 2000, {
  if node.title != "" { block(below: 5pt, sticky: true, strong(node.title)) }
  set text(size: report.table_font_size * 1pt, number-width: "tabular")
  set par(leading: 0.5em)
  set table.cell(breakable: node.rows.any(row => row.any(cell => cell.len() > 600)))
  block(above: 0pt, below: 0pt, table(
    columns: node.widths.map(width => width * 1pt),
    align: (x, y) => (if node.numeric.at(x) { right } else { left }) + (if y == 0 { bottom } else { top }),
    // A text column after a numeric column has more left padding.
    inset: (x, y) => (
      left: (if x > 0 and node.numeric.at(x - 1) and not node.numeric.at(x) { 3 } else { 1 }) * report.cell_padding * 1pt,
      right: report.cell_padding * 1pt,
      y: 4.2pt,
    ),
    stroke: (x, y) => (bottom: if y == 0 { 0.7pt + get-colour("ink") } else { hairline }, top: if y == 1 { 0.7pt + get-colour("ink") }),
    fill: (x, y) => if y - 1 in node.bold { get-colour("ground") },
    table.header(..node.names.map(name => text(weight: "bold", fill: get-colour("grey"), name))),
    ..node.rows.enumerate().map(((index, row)) => if index in node.bold { row.map(strong) } else { row }).flatten(),
  ))
  if node.caption != "" { block(above: 6pt, render-small(node.caption)) }
})

#let renderers = (
  paragraph: render-paragraph, bullets: render-bullets, facts: render-facts, figures: render-figures, verdicts: render-verdicts, charts: render-charts,
  table: render-table,
)

// The logo is wrapped in SVG, the only image format that a JSON string can contain.
#let render-logo(node) = {
  let size = "width='" + str(node.width) + "' height='" + str(node.height) + "'"
  let svg = "<svg xmlns='http://www.w3.org/2000/svg' " + size + "><image " + size + " href='" + node.url + "'/></svg>"
  image(bytes(svg), format: "svg", width: node.width * 1pt, alt: "Logo")
}

#block(width: 100%, below: 16pt, inset: (bottom: 11pt), stroke: (bottom: 1.5pt + get-colour("accent")), grid(
  columns: (1fr, auto), column-gutter: if report.logo == none { 0pt } else { 18pt },
  {
    let size = if report.title.clusters().len() > 70 { 15pt } else { 21pt }
    text(size: size, weight: "bold", dir: get-direction(report.rtl), block(below: 11pt, par(leading: 0.45em, report.title)))
    block(below: 7pt, text(size: 10.5pt, report.subtitle))
    text(size: 9pt, fill: get-colour("grey"), report.byline)
  },
  if report.logo != none { render-logo(report.logo) },
))

#for (index, section) in report.sections.enumerate() {
  if section.number > 0 {
    // Insert a page break after the front matter, unless it exceeds one page.
    if section.number == 1 and index > 0 { context if locate(<front-matter-end>).page() == 1 { pagebreak(weak: true) } }
    heading(box(width: 20pt, str(section.number)) + section.heading)
  } else if index > 0 {
    heading(level: 2, section.heading)
  }
  for (block-index, part) in section.blocks.enumerate() {
    let rendered = renderers.at(part.kind)(part)
    // Keep a section's first paragraph on the same page as the next block.
    if block-index == 0 and section.number > 0 and part.kind == "paragraph" and section.blocks.len() > 1 {
      block(sticky: true, rendered)
    } else {
      rendered
    }
    parbreak()
  }
  if section.number == 0 and report.sections.slice(index + 1).all(later => later.number > 0) [#metadata(none)<front-matter-end>]
}
