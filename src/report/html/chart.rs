//! Charts as inline SVG, drawn by plotters, which escapes their text.

use maud::{Markup, PreEscaped, html};
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use turnaround_core::time::seconds;

use super::axis::{Axis, Unit};
use crate::analysis::slices::Slice;
use crate::report::format::printable;

/// Okabe and Ito's, which the colour-blind can tell apart. Later series repeat them with dashes.
pub const COLOURS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(230, 159, 0),
    RGBColor(0, 158, 115),
    RGBColor(213, 94, 0),
    RGBColor(86, 180, 233),
    RGBColor(204, 121, 167),
    RGBColor(0, 0, 0),
];
/// It fits a phone, and a laptop shows several side by side.
const SIZE: (u32, u32) = (400, 280);
const FONT: (&str, u32) = ("sans-serif", 16);

type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;
type Plot<'a, 'svg, Y> = ChartContext<'a, SVGBackend<'svg>, Cartesian2d<Axis, Y>>;

pub struct Series {
    pub name: String,
    pub points: Vec<(f64, f64)>,
    pub style: Style,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Line,
    Dots,
    /// What would be ideal.
    Guide,
}

impl Series {
    pub fn new(name: impl Into<String>, style: Style, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self {
            name: name.into(),
            points: points.into_iter().filter(|(x, y)| x.is_finite() && y.is_finite()).collect(),
            style,
        }
    }
}

/// An axis's title, its unit, and whether it may be logarithmic.
pub type Measure<'a> = (&'a str, Unit, bool);

fn svg(size: (u32, u32), draw: impl FnOnce(&DrawingArea<SVGBackend, plotters::coord::Shift>) -> Drawn) -> Markup {
    let mut text = String::new();
    let area = SVGBackend::with_string(&mut text, size).into_drawing_area();
    draw(&area).and_then(|()| area.present()).expect("drawing into a string cannot fail");
    drop(area);
    // A page needs no namespace, and then holds no address at all.
    PreEscaped(text.replacen(" xmlns=\"http://www.w3.org/2000/svg\"", "", 1))
}

fn titled(title: &str, axis: &Axis) -> String {
    format!("{title}{}", if axis.is_log { " (log scale)" } else { "" })
}

fn key(name: &str, RGBColor(red, green, blue): RGBColor, dashed: bool) -> Markup {
    html! { li { span style={"border-top: 4px " (if dashed { "dotted" } else { "solid" }) " rgb(" (red) "," (green) "," (blue) ")"} {} (name) } }
}

fn figure(title: &str, picture: Markup, keys: impl IntoIterator<Item = Markup>, caption: &str) -> Markup {
    html! { figure { h3 { (title) } div role="img" aria-label=(title) { (picture) } ul.legend { @for key in keys { (key) } } figcaption { (caption) } } }
}

/// `whiskers` are vertical intervals: a series's index, x, and the two ends.
pub fn lines(
    title: &str,
    [across, up]: [Measure; 2],
    series: &[Series],
    whiskers: &[(usize, f64, [f64; 2])],
    caption: &str,
) -> Markup {
    let points = || series.iter().flat_map(|series| &series.points);
    let x = Axis::over(across.1, across.2, points().map(|point| point.0));
    let y = Axis::over(up.1, up.2, points().map(|point| point.1).chain(whiskers.iter().flat_map(|whisker| whisker.2)));
    let look = |index: usize| match series[index].style {
        Style::Guide => (RGBColor(120, 120, 120), true),
        _ => (COLOURS[index % COLOURS.len()], index >= COLOURS.len()),
    };
    let picture =
        svg(SIZE, |area| {
            let mut builder = ChartBuilder::on(area);
            let mut plot = builder
                .margin(8)
                .margin_right(22)
                .x_label_area_size(42)
                .y_label_area_size(72)
                .build_cartesian_2d(x.clone(), y.clone())?;
            let mut mesh = plot.configure_mesh();
            mesh.max_light_lines(0)
                .bold_line_style(BLACK.mix(0.1))
                .label_style(FONT)
                .x_desc(titled(across.0, &x))
                .y_desc(titled(up.0, &y));
            mesh.x_label_formatter(&|value| x.spell(*value)).y_label_formatter(&|value| y.spell(*value)).draw()?;
            for (index, Series { points, style, .. }) in series.iter().enumerate() {
                let ((colour, dashed), path) = (look(index), points.iter().copied());
                match style {
                    Style::Dots => {
                        _ = plot.draw_series(path.map(|point| Circle::new(point, 2, colour.mix(0.4).filled())))?
                    }
                    _ if dashed => _ = plot.draw_series(DashedLineSeries::new(path, 4, 4, colour.stroke_width(2)))?,
                    _ => {
                        _ =
                            plot.draw_series(
                                LineSeries::new(path, colour.filled().stroke_width(2))
                                    .point_size(if points.len() < 9 { 3 } else { 0 }),
                            )?
                    }
                }
            }
            let whisker = |&(index, x, [low, high]): &(usize, f64, [f64; 2])| {
                PathElement::new([(x, low), (x, high)], look(index).0.stroke_width(2))
            };
            plot.draw_series(whiskers.iter().map(whisker)).map(drop)
        });
    figure(
        title,
        picture,
        series
            .iter()
            .enumerate()
            .filter(|(_, series)| !series.points.is_empty())
            .map(|(index, series)| key(&series.name, look(index).0, look(index).1)),
        caption,
    )
}

/// A chart of rows from the top, over one axis.
fn rows(
    size: (u32, u32),
    count: usize,
    (x, title): (&Axis, &str),
    left: u32,
    draw: impl FnOnce(&mut Plot<RangedCoordf64>) -> Drawn,
) -> Markup {
    svg(size, |area| {
        let mut builder = ChartBuilder::on(area);
        let mut plot = builder
            .margin(8)
            .margin_left(left)
            .margin_right(24)
            .x_label_area_size(42)
            .build_cartesian_2d(x.clone(), -(count as f64)..0.0)?;
        let mut mesh = plot.configure_mesh();
        mesh.disable_y_mesh()
            .max_light_lines(0)
            .bold_line_style(BLACK.mix(0.1))
            .label_style(FONT)
            .x_desc(titled(title, x));
        mesh.x_label_formatter(&|value| x.spell(*value)).draw()?;
        draw(&mut plot)
    })
}

fn short(name: &str) -> String {
    printable(name).chars().take(48).collect()
}

pub struct Estimate {
    pub name: String,
    pub value: f64,
    /// Drawn as a line through the dot.
    pub span: [f64; 2],
    pub colour: RGBColor,
}

pub fn dots(title: &str, across: Measure, estimates: &[Estimate], caption: &str) -> Markup {
    let x = Axis::over(across.1, across.2, estimates.iter().flat_map(|row| [row.value, row.span[0], row.span[1]]));
    let picture = rows((SIZE.0, 60 + 32 * estimates.len() as u32), estimates.len(), (&x, across.0), 24, |plot| {
        for (row, Estimate { name, value, span, colour }) in estimates.iter().enumerate() {
            let y = -(row as f64) - 0.72;
            plot.draw_series([Text::new(short(name), (x.span.start, y + 0.66), FONT)])?;
            plot.draw_series([PathElement::new(span.map(|end| (end, y)), colour.stroke_width(3))])?;
            plot.draw_series([Circle::new((*value, y), 5, colour.filled())])?;
        }
        Ok(())
    });
    figure(title, picture, [], caption)
}

/// From yellow at the top to dark blue, so that the order shows by lightness alone.
fn shade(share: f64) -> RGBColor {
    let stops = [[240.0, 200.0, 30.0], [40.0, 160.0, 135.0], [50.0, 20.0, 100.0]];
    let (from, to, share) =
        if share < 0.5 { (stops[0], stops[1], 2.0 * share) } else { (stops[1], stops[2], 2.0 * share - 1.0) };
    let [red, green, blue] = [0, 1, 2].map(|part| (from[part] + share * (to[part] - from[part])) as u8);
    RGBColor(red, green, blue)
}

/// Drawn twice: for a laptop and for a phone. `slices` must not be empty.
pub fn gantt(title: &str, slices: &[Slice], name_of: impl Fn(usize) -> String, caption: &str) -> Markup {
    let queues = Vec::from_iter(std::collections::BTreeSet::from_iter(slices.iter().filter_map(|slice| slice.queue)));
    let colour = |queue: Option<usize>| {
        let place = queue.and_then(|queue| queues.binary_search(&queue).ok());
        place.map_or(COLOURS[0], |place| shade(place as f64 / (queues.len() - 1).max(1) as f64))
    };
    let lanes = slices.iter().map(|slice| slice.cpu + 1).max().unwrap_or(1);
    let x = Axis::over(Unit::Seconds, false, slices.iter().flat_map(|slice| [slice.from, slice.to].map(seconds)));
    let lane_height = (600 / lanes as u32).clamp(1, 44);
    let centred = |colour: &RGBColor| {
        TextStyle::from(FONT).pos(Pos::new(HPos::Center, VPos::Center)).color(if colour.0 > 100 {
            &BLACK
        } else {
            &WHITE
        })
    };
    let picture = |width: u32| {
        rows((width, 60 + lane_height * lanes as u32), lanes, (&x, "time"), 64, |plot| {
            for lane in (0..lanes).step_by(18usize.div_ceil(lane_height as usize)) {
                let label = Text::new(format!("CPU {lane}"), (-60, -6), FONT);
                plot.draw_series([EmptyElement::at((x.span.start, -(lane as f64) - 0.5)) + label])?;
            }
            for slice in slices {
                let ([from, to], top, fill) =
                    ([slice.from, slice.to].map(seconds), -(slice.cpu as f64), colour(slice.queue));
                let (pixels, name) =
                    ((to - from) / (x.span.end - x.span.start) * f64::from(width - 88), short(&name_of(slice.job)));
                let corners = [(from, top - 0.1), (to, top - 0.9)];
                plot.draw_series([Rectangle::new(corners, fill.filled())])?;
                plot.draw_series((pixels > 4.0 && lane_height > 8).then(|| Rectangle::new(corners, WHITE)))?;
                let has_room = pixels > 8.0 * name.chars().count() as f64 + 4.0 && lane_height > 18;
                plot.draw_series(has_room.then(|| Text::new(name, (from.midpoint(to), top - 0.5), centred(&fill))))?;
            }
            Ok(())
        })
    };
    let keys = queues
        .iter()
        .step_by(queues.len().div_ceil(12).max(1))
        .map(|&queue| key(&format!("queue {queue}"), colour(Some(queue)), false));
    html! { div.wide { (figure(title, html! { div.laptop { (picture(1150)) } div.phone { (picture(SIZE.0)) } }, keys, caption)) } }
}
