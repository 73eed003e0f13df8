//! Text that is only appended to, in colours, with links, and fading with age.

use std::sync::Arc;

use shm_protocol::scene::Color;

use super::TextBox;

/// Characters that are kept unless a script says otherwise, and the most that it can ask for.
const KEPT: usize = 1 << 16;
const MOST_KEPT: usize = super::TEXT_LIMIT / 4;
const LINK_LIMIT: usize = 2048;
pub(super) const SPAN_BYTES: usize = 128;

/// In seconds.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Fade {
    pub start: f64,
    /// Until it has gone.
    pub sustain: f64,
    /// The last part of that, in which it dims.
    pub length: f64,
}

impl Fade {
    fn opacity(self, now: f64) -> f64 {
        ((self.start + self.sustain - now) / self.length.max(1e-3)).clamp(0.0, 1.0)
    }
}

/// How the text looks from an offset on.
#[derive(Debug, Clone, Default)]
pub(super) struct Span {
    pub start: usize,
    /// `None` for the panel's own.
    pub color: Option<Color>,
    pub link: Option<Arc<str>>,
    pub fade: Option<Fade>,
}

impl TextBox {
    pub fn rich() -> Self {
        Self {
            is_multiline: true,
            has_scrollbar: true,
            spans: vec![Span::default()],
            view: super::view::View::following(),
            ..Self::default()
        }
    }

    pub fn is_rich(&self) -> bool {
        !self.spans.is_empty()
    }

    pub(super) fn restart_spans(&mut self) {
        self.spans.truncate(1);
        self.spans.fill(Span::default());
    }

    /// Has `change` edit the look of what is appended next.
    fn restyle(&mut self, change: impl FnOnce(&mut Span)) {
        let Some(last) = self.spans.last() else {
            return;
        };
        let (start, fade) = (self.text.len(), None);
        let mut span = Span {
            start,
            fade,
            ..last.clone()
        };
        change(&mut span);
        self.spans.pop_if(|last| last.start == start);
        self.spans.push(span);
    }

    pub fn set_color(&mut self, color: Color) {
        self.restyle(|span| span.color = Some(color));
    }

    pub fn set_link(&mut self, link: Option<&str>) {
        let link = link.map(|it| it[..it.floor_char_boundary(LINK_LIMIT)].into());
        self.restyle(|span| span.link = link);
    }

    /// For the text appended last, or else for what comes next. `None` ends a fading part.
    pub fn set_fade(&mut self, fade: Option<Fade>) {
        match self.spans.last_mut() {
            Some(last) if fade.is_some() => last.fade = fade,
            _ => self.restyle(|_| {}),
        }
    }

    /// Starts them again, all or only those that have ended.
    pub fn reset_fades(&mut self, now: f64, only_ended: bool, sustain: Option<f64>) {
        let fades = self.spans.iter_mut().filter_map(|span| span.fade.as_mut());
        for fade in fades.filter(|fade| !only_ended || fade.opacity(now) == 0.0) {
            (fade.start, fade.sustain) = (now, sustain.unwrap_or(fade.sustain));
        }
    }

    pub fn append(&mut self, text: &str) {
        self.splice(self.text.len()..self.text.len(), text);
        let kept = self.limit.unwrap_or(KEPT).min(MOST_KEPT);
        if self.text.len() > kept && self.text.chars().count() > kept {
            // More than must go, so that this is rare.
            let last = self.text.char_indices().nth_back(kept - kept / 4);
            let cut = last.map_or(0, |(offset, it)| offset + it.len_utf8());
            self.splice(0..cut, "");
            self.spans.drain(..self.span_at(cut));
            (self.spans.iter_mut()).for_each(|span| span.start = span.start.saturating_sub(cut));
            self.select(0, 0);
        }
    }

    pub(super) fn span_at(&self, offset: usize) -> usize {
        self.spans
            .partition_point(|span| span.start <= offset)
            .saturating_sub(1)
    }
}

impl Span {
    pub fn color(&self, plain: Color, now: Option<f64>) -> Color {
        let [red, green, blue, alpha] = self.color.unwrap_or(plain);
        let opacity = self
            .fade
            .zip(now)
            .map_or(1.0, |(fade, now)| fade.opacity(now));
        [red, green, blue, (f64::from(alpha) * opacity) as u8]
    }
}
