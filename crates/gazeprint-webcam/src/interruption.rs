//! What can interrupt a recording, and detecting it in the frames.

use std::fmt;

use crate::Observation;

/// Longer than a blink, a dropped frame or a glance down.
const FACE_TIMEOUT_MS: f64 = 2000.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interruption {
    FaceLost,
    SecondFace,
    Frozen,
    Unplugged,
    Hidden,
    Resized,
    HeadMoved,
    Drifted,
    BadPicture,
    /// After each round of pictures, if more are to come.
    Rest,
}

impl fmt::Display for Interruption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::FaceLost => "Your face went out of view. Sit as you did before.",
            Self::SecondFace => "A second face came into view. Only yours should be.",
            Self::Frozen => "The camera's picture has frozen, or the camera is covered.",
            Self::Unplugged => {
                "The camera was unplugged or switched off. Connect it again, or choose another."
            }
            Self::Hidden => "Recording paused while this tab was hidden.",
            Self::Resized => "The window changed its size, which moves everything in it.",
            Self::HeadMoved => "Your head has moved. Get comfortable, and a few more dots will allow for that.",
            Self::Drifted => "Your gaze no longer lands on the dot. A few more dots will put that right.",
            Self::Rest => "Blink and rest your eyes, without moving your head. Going on makes your profile surer. If you finish now, you will see how sure it is, and can still add more.",
            Self::BadPicture => {
                "Too little movement was recorded on that picture, so it will be shown again."
            }
        })
    }
}

/// When a new frame and a face were last observed, or else when monitoring began.
#[derive(Default)]
pub struct FrameMonitor {
    frame_ms: Option<f64>,
    face_ms: Option<f64>,
    has_several_faces: bool,
}

impl FrameMonitor {
    pub fn observe(&mut self, ms: f64, observation: &Observation) {
        if !matches!(observation, Observation::RepeatedFrame) {
            self.frame_ms = Some(ms);
            self.has_several_faces = matches!(observation, Observation::SeveralFaces);
        }
        if matches!(observation, Observation::Face(_)) {
            self.face_ms = Some(ms);
        }
    }

    pub fn interruption(&mut self, now: f64) -> Option<Interruption> {
        let [frame, face] =
            [&mut self.frame_ms, &mut self.face_ms].map(|last| now - *last.get_or_insert(now));
        match () {
            () if self.has_several_faces => Some(Interruption::SecondFace),
            () if face < FACE_TIMEOUT_MS => None,
            () if frame > FACE_TIMEOUT_MS / 2.0 => Some(Interruption::Frozen),
            () => Some(Interruption::FaceLost),
        }
    }
}
