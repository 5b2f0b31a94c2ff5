//! Draws the README's chart.

use std::fmt::Write;

/// One line of the chart, with a ratio for each of the [`PANELS`].
pub struct Line {
    pub name: &'static str,
    pub ratios: [Option<f64>; 4],
}

/// A title, and the ratio that fills the panel.
const PANELS: [(&str, f64); 4] = [
    ("A proxy: 1,000 open", 7.0),
    ("A proxy: 10,000 open", 7.0),
    ("One long stream", 16.0),
    ("Short, at first sight", 3.0),
];
const LEFT: f64 = 140.0;
const TOP: f64 = 58.0;
const PANEL: f64 = 170.0;
const BAR: f64 = 130.0;
const LINE: f64 = 20.0;

pub fn draw(lines: &[Line]) -> String {
    let (width, bottom) = (LEFT + PANEL * PANELS.len() as f64, TOP + LINE * lines.len() as f64);
    let height = bottom + 24.0;
    let mut svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="sans-serif" font-size="12" fill="#1f2328">
<rect width="{width}" height="{height}" rx="6" fill="#fff"/>
<text x="12" y="22" font-size="14" font-weight="bold">Times as fast as the fastest typed parser, at one event a chunk</text>
"##
    );
    let mut add = |element: String| _ = writeln!(svg, "{element}");
    let top = |row: usize| TOP + LINE * row as f64;
    for (row, Line { name, .. }) in lines.iter().enumerate() {
        let (x, y) = (LEFT - 10.0, top(row) + 13.0);
        add(format!(r#"<text x="{x}" y="{y}" text-anchor="end">{name}</text>"#));
    }
    for (panel, (title, full)) in PANELS.into_iter().enumerate() {
        let x = LEFT + PANEL * panel as f64;
        let (level, end) = (x + BAR / full, |ratio: f64| x + BAR * (ratio / full).min(1.0));
        add(format!(r#"<text x="{x}" y="{}" font-weight="bold">{title}</text>"#, TOP - 8.0));
        for (row, line) in lines.iter().enumerate() {
            let Some(ratio) = line.ratios[panel] else { continue };
            let (y, len) = (top(row) + 2.0, end(ratio) - x);
            let fill = if ratio < 1.0 { "#d9822b" } else { "#2f7ed8" };
            add(format!(r#"<rect x="{x}" y="{y}" width="{len:.0}" height="14" fill="{fill}"/>"#));
            let x = end(ratio).max(level) + 4.0;
            add(format!(r#"<text x="{x:.0}" y="{}">{ratio:.1}</text>"#, y + 11.0));
        }
        add(format!(
            r##"<path d="M{level:.0} {TOP}V{bottom}" stroke="#1f2328" stroke-dasharray="2"/>"##
        ));
        add(format!(
            r#"<text x="{level:.0}" y="{}" text-anchor="middle">1×</text>"#,
            bottom + 14.0
        ));
    }
    svg + "</svg>\n"
}
