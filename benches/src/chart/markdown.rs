//! Results as two Markdown tables: the means of each class, and every case.

use super::{Results, Timing, label};
use crate::report::{figure, geometric_mean};
use crate::suite::Case;

pub fn tables(results: &Results) -> String {
    format!("{}\n{}", means(results), cases(results))
}

fn means(results: &Results) -> String {
    let columns = |name| [format!("{name} speed"), format!("{name} worst")];
    let mut header = vec!["class".to_owned(), "cases".to_owned()];
    header.extend(results.names.iter().flat_map(columns));
    let row = |name: &str, chosen: &dyn Fn(&Case) -> bool| {
        let count = results.rows.iter().filter(|(case, _)| chosen(case)).count();
        let mut cells = vec![name.to_owned(), count.to_string()];
        for run in 0..results.names.len() {
            let speeds = || results.speeds(run, chosen);
            cells.extend([geometric_mean(speeds()), speeds().reduce(f64::min)].map(figure));
        }
        cells
    };
    let classes = results.classes().into_iter();
    let rows = classes.map(|class| row(class, &|case| case.class == class));
    table(header, 1, rows.chain([row("all bulk", &Case::is_bulk)]))
}

/// The peer is timed again in each run, so each has its own column for it.
fn cases(results: &Results) -> String {
    let peer = &results.peer;
    let columns = |name| [format!("{name} µs"), format!("{peer} µs"), format!("{name} speed")];
    let mut header = ["class", "transform", "batch"].map(str::to_owned).to_vec();
    header.extend(results.names.iter().flat_map(columns));
    let time = |time: Option<f64>| time.map_or("-".to_owned(), |time| format!("{time:.1}"));
    let cells = |timing: &Option<Timing>| match timing {
        Some(timing) => [
            time(Some(timing.microseconds)),
            time(timing.peer_microseconds),
            figure(timing.speed()),
        ],
        None => ["no result", "-", "-"].map(str::to_owned),
    };
    let rows = results.rows.iter().map(|(case, timings)| {
        let names = [case.class.clone(), label(case), case.batch.to_string()];
        names.into_iter().chain(timings.iter().flat_map(cells)).collect()
    });
    table(header, 2, rows)
}

/// The columns after the first `words` hold numbers, which are aligned to the right.
fn table(header: Vec<String>, words: usize, rows: impl Iterator<Item = Vec<String>>) -> String {
    let line = |cells: Vec<String>| {
        format!("| {} |\n", cells.iter().map(|cell| escape(cell)).collect::<Vec<_>>().join(" | "))
    };
    let rule = format!("|{}{}\n", "---|".repeat(words), "--:|".repeat(header.len() - words));
    [line(header), rule].into_iter().chain(rows.map(line)).collect()
}

fn escape(text: &str) -> String {
    let escaped = text.chars().map(|character| match character {
        '\\' | '|' | '*' | '_' | '`' | '<' | '[' | '&' | '~' => format!("\\{character}"),
        _ if character.is_control() => " ".to_owned(),
        _ => character.to_string(),
    });
    escaped.collect()
}
