//! Results as bars from the peer's speed, on a scale where half as fast is as long as twice.

use std::fmt::{self, Write};

use super::{Results, Timing, label};
use crate::report::{figure, geometric_mean};
use crate::suite::Case;

/// One for each run. They stay apart for the colour-blind, and in grey.
pub const COLOURS: [&str; 3] = ["#0b62b0", "#f0a030", "#5a5a5a"];

const MARGIN: f64 = 16.0;
const HEADING_HEIGHT: f64 = 96.0;
const LABEL_WIDTH: f64 = 150.0;
const PLOT_WIDTH: f64 = 220.0;
const FIGURE_WIDTH: f64 = 34.0;
const LINE_HEIGHT: f64 = 15.0;

/// A label, and each run's speed.
struct Line {
    label: String,
    speeds: Vec<Option<f64>>,
    is_mean: bool,
}

/// Draws the classes in two panels of about the same height.
pub fn draw(results: &Results, hardware: Option<&str>) -> Result<String, fmt::Error> {
    let groups = groups(results);
    let total: usize = groups.iter().map(Vec::len).sum();
    let mut panels = [Vec::new(), Vec::new()];
    for group in groups {
        let is_full = !panels[1].is_empty() || 2 * panels[0].len() + group.len() > total;
        panels[usize::from(is_full)].extend(group);
    }
    let speeds = panels.iter().flatten().flat_map(|line| line.speeds.iter().flatten());
    let octaves = speeds.map(|speed| speed.log2().abs().ceil()).fold(1.0, f64::max);

    let panel_width = LABEL_WIDTH + PLOT_WIDTH + FIGURE_WIDTH * results.names.len() as f64 + MARGIN;
    let width = MARGIN + 2.0 * panel_width;
    let lines = panels[0].len().max(panels[1].len());
    let height = HEADING_HEIGHT + LINE_HEIGHT * lines as f64 + MARGIN;
    let mut svg = Svg(String::new());
    writeln!(
        svg.0,
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" height="{height}" font-family="Helvetica, Arial, sans-serif" font-size="11" fill="#222">"##
    )?;
    svg.rectangle([0.0, 0.0, width, height], "#fff")?;
    svg.heading(results, hardware)?;
    for (index, lines) in panels.iter().enumerate().filter(|(_, lines)| !lines.is_empty()) {
        svg.panel(MARGIN + index as f64 * panel_width, lines, octaves)?;
    }
    Ok(svg.0 + "</svg>\n")
}

/// The overall mean, then each class's mean with its cases. A case that the peer lacks has no line.
fn groups(results: &Results) -> Vec<Vec<Line>> {
    let mean = |name: &str, chosen: &dyn Fn(&Case) -> bool| {
        let runs = 0..results.names.len();
        let speeds = runs.map(|run| geometric_mean(results.speeds(run, chosen))).collect();
        Line { label: format!("{name}, mean"), speeds, is_mean: true }
    };
    let mut groups = vec![vec![mean("all bulk", &Case::is_bulk)]];
    for class in results.classes() {
        let rows = results.rows.iter().filter(|(case, _)| case.class == class);
        let cases = rows.map(|(case, timings)| Line {
            label: label(case),
            speeds: timings.iter().map(|timing| timing.and_then(Timing::speed)).collect(),
            is_mean: false,
        });
        groups.push([mean(class, &|case| case.class == class)].into_iter().chain(cases).collect());
    }
    for group in &mut groups {
        group.retain(|line| line.speeds.iter().any(Option::is_some));
    }
    groups
}

struct Svg(String);

impl Svg {
    fn heading(&mut self, results: &Results, hardware: Option<&str>) -> fmt::Result {
        let (peer, place) = (&results.peer, hardware.map(|name| format!(" on {name}")));
        let title = format!("prismfft against {peer}{}", place.unwrap_or_default());
        self.text([MARGIN, 26.0], r#"font-size="17" font-weight="bold""#, &title)?;
        let meaning = format!(
            "{peer}'s time over prismfft's. To the left of 1, on red, prismfft is slower. Means are geometric."
        );
        self.text([MARGIN, 45.0], r#"font-size="12""#, &meaning)?;
        let mut x = MARGIN;
        for (name, colour) in results.names.iter().zip(COLOURS) {
            self.rectangle([x, 55.0, 18.0, 9.0], colour)?;
            self.text([x + 23.0, 64.0], r#"font-size="12""#, name)?;
            x += 45.0 + 7.0 * name.chars().count() as f64;
        }
        Ok(())
    }

    fn panel(&mut self, left: f64, lines: &[Line], octaves: f64) -> fmt::Result {
        let (plot, top) = (left + LABEL_WIDTH, HEADING_HEIGHT);
        let height = LINE_HEIGHT * lines.len() as f64;
        let x = |speed: f64| plot + PLOT_WIDTH / 2.0 * (1.0 + speed.log2() / octaves);
        self.rectangle([plot, top, PLOT_WIDTH / 2.0, height], "#fdeeee")?;
        for octave in -octaves as i32..=octaves as i32 {
            let (speed, factor) = (2f64.powi(octave), 2f64.powi(octave.abs()));
            let name = if octave < 0 { format!("1/{factor}") } else { factor.to_string() };
            self.text([x(speed), top - 6.0], r#"text-anchor="middle""#, &name)?;
            let colour = if octave == 0 { "#222" } else { "#d8d8d8" };
            self.rectangle([x(speed) - 0.5, top, 1.0, height], colour)?;
        }
        for (row, Line { label, speeds, is_mean }) in lines.iter().enumerate() {
            let y = top + LINE_HEIGHT * row as f64;
            let baseline = y + LINE_HEIGHT - 4.0;
            let style = if *is_mean { r#"font-weight="bold""# } else { "" };
            if *is_mean {
                let width = LABEL_WIDTH + PLOT_WIDTH + FIGURE_WIDTH * speeds.len() as f64;
                self.rectangle([left, y - 0.5, width, 1.0], "#aaa")?;
            }
            self.text([left + if *is_mean { 0.0 } else { 8.0 }, baseline], style, label)?;
            let thickness = (LINE_HEIGHT - 4.0) / speeds.len() as f64;
            for (run, &speed) in speeds.iter().enumerate() {
                let (from, to) = (x(1.0), x(speed.unwrap_or(1.0)));
                let y = y + 2.0 + thickness * run as f64;
                self.rectangle([from.min(to), y, (to - from).abs(), thickness], COLOURS[run])?;
                // A figure that rounds to 1.00 is no loss.
                let is_loss = speed.is_some_and(|speed| speed < 0.995);
                let colour = if is_loss { "#c01818" } else { "#222" };
                let end = plot + PLOT_WIDTH + FIGURE_WIDTH * (run + 1) as f64;
                let style = format!(r#"text-anchor="end" fill="{colour}" {style}"#);
                self.text([end, baseline], &style, &figure(speed))?;
            }
        }
        Ok(())
    }

    fn rectangle(&mut self, [x, y, width, height]: [f64; 4], colour: &str) -> fmt::Result {
        writeln!(
            self.0,
            r#"<rect x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height:.1}" fill="{colour}"/>"#
        )
    }

    fn text(&mut self, [x, y]: [f64; 2], attributes: &str, text: &str) -> fmt::Result {
        let text = text.replace(char::is_control, " ").replace('&', "&amp;");
        let text = text.replace('<', "&lt;").replace('>', "&gt;");
        writeln!(self.0, r#"<text x="{x:.1}" y="{y:.1}" {attributes}>{text}</text>"#)
    }
}
