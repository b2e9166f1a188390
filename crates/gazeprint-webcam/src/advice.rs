//! The positioning guide.

use std::fmt;

use crate::Observation;

const HEAD_SIZES: [f32; 2] = [0.24, 0.7];
/// Below this, an eye patch has more cells than the eye has pixels.
const MIN_EYE_WIDTH: f32 = 15.0;
const MAX_OFF_CENTRE: f32 = 0.25;
const BRIGHTNESS: [f32; 2] = [0.18, 0.85];
/// Yaw and roll, in radians. Pitch depends on where the camera is mounted.
const MAX_TURN: f32 = 0.3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Advice {
    Nobody,
    Crowd,
    TooFar,
    TooNear,
    OffCentre,
    TooDark,
    TooBright,
    Turned,
}

impl Advice {
    /// The most important advice, if any is needed.
    pub fn on(observation: &Observation) -> Option<Self> {
        let face = match observation {
            Observation::Face(face) => face,
            Observation::SeveralFaces => return Some(Self::Crowd),
            Observation::NoFace | Observation::RepeatedFrame => return Some(Self::Nobody),
        };
        let [yaw, _, roll] = face.head.angles;
        let faults = [
            (Self::TooFar, face.head.size < HEAD_SIZES[0] || face.eye_width < MIN_EYE_WIDTH),
            (Self::TooNear, face.head.size > HEAD_SIZES[1]),
            (Self::OffCentre, face.head.place.iter().any(|share| (share - 0.5).abs() > MAX_OFF_CENTRE)),
            (Self::TooDark, face.brightness < BRIGHTNESS[0]),
            (Self::TooBright, face.brightness > BRIGHTNESS[1]),
            (Self::Turned, yaw.abs().max(roll.abs()) > MAX_TURN),
        ];
        faults.into_iter().find_map(|(advice, applies)| applies.then_some(advice))
    }

    /// Other advice does not block calibration, since validation measures the result.
    pub fn prevents_tracking(self) -> bool {
        matches!(self, Self::Nobody | Self::Crowd)
    }
}

impl fmt::Display for Advice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Nobody => "No face is in view. Face the camera, and uncover it if it has a shutter.",
            Self::Crowd => "More than one face is in view. Only yours should be.",
            Self::TooFar => "Come closer: about an arm's length from the screen.",
            Self::TooNear => "Sit back a little, so that your whole face is in view.",
            Self::OffCentre => "Move, or tilt the screen, until your face is in the middle.",
            Self::TooDark => "Your eyes are in shadow. Put a light in front of you, not behind.",
            Self::TooBright => "The light on your face is too strong. Turn it down or away.",
            Self::Turned => "Face the camera, with your head level.",
        })
    }
}
