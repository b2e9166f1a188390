//! Following one face from frame to frame.

use anyhow::Result;
use gazeprint_webcam::Observation;

use crate::detector::Detector;
use crate::eyes::face_features;
use crate::frame::{Frame, Part, Region};
use crate::mesh::{Landmarks, Mesh};

/// While a face is followed, the detector only looks for a second one, once in this many frames.
const FRAMES_BETWEEN_COUNTS: u32 = 30;
/// A pattern on a shirt can be detected as a face for a frame or two.
const FRAMES_TO_CONFIRM_SECOND_FACE: u32 = 3;

/// The least, the usual and the most room around the tracked region, as shares of its side.
const PART_MARGINS: [f32; 3] = [0.0, 0.06, 0.15];

pub struct FaceTracker {
    detector: Detector,
    mesh: Mesh,
    tracked: Option<Region>,
    /// It holds the tracked region, and changes seldom so that fingerprints can be compared.
    part: Option<Part>,
    fingerprint: Option<u64>,
    frames_since_count: u32,
    frames_with_several_faces: u32,
}

impl FaceTracker {
    /// Takes the contents of `WEIGHT_FILES`.
    pub fn load([detector, mesh]: [&[u8]; 2]) -> Result<Self> {
        Ok(Self {
            detector: Detector::load(detector)?,
            mesh: Mesh::load(mesh)?,
            tracked: None,
            part: None,
            fingerprint: None,
            frames_since_count: 0,
            frames_with_several_faces: 0,
        })
    }

    /// All that is needed of the next frame. Copying a whole one takes as long as the mesh does.
    pub fn needed_part(&self, width: usize, height: usize) -> Part {
        let whole = Part::whole(width, height);
        let is_enough = |part: &Part| self.tracked.is_some() && !self.counts_next() && whole.holds(*part);
        self.part.filter(is_enough).unwrap_or(whole)
    }

    fn counts_next(&self) -> bool {
        self.frames_with_several_faces > 0 || self.frames_since_count + 1 >= FRAMES_BETWEEN_COUNTS
    }

    pub fn track(&mut self, frame: &Frame) -> Observation {
        let fingerprint = Some(frame.fingerprint(self.part));
        if std::mem::replace(&mut self.fingerprint, fingerprint) == fingerprint {
            return Observation::RepeatedFrame;
        }
        if self.counts_next() {
            self.detect(frame);
        } else {
            self.frames_since_count += 1;
        }
        if self.frames_with_several_faces >= FRAMES_TO_CONFIRM_SECOND_FACE {
            self.tracked = None;
            return Observation::SeveralFaces;
        }
        let face = self.landmarks(frame).map(|landmarks| face_features(frame, &landmarks));
        if let Some(region) = self.tracked {
            let [least, usual, most] = PART_MARGINS.map(|margin| frame.part_around(region, margin));
            if !self.part.is_some_and(|part| part.holds(least) && most.holds(part)) {
                self.part = Some(usual);
                self.fingerprint = Some(frame.fingerprint(self.part));
            }
        }
        face.map_or(Observation::NoFace, Observation::Face)
    }

    /// The landmarks of the face tracked in the previous frame, or else of the most probable one.
    pub fn landmarks(&mut self, frame: &Frame) -> Option<Landmarks> {
        let region = self.tracked.or_else(|| self.detect(frame));
        let landmarks = region.and_then(|region| self.mesh.fit(frame, region));
        self.tracked = landmarks.as_ref().map(Landmarks::region);
        landmarks
    }

    fn detect(&mut self, frame: &Frame) -> Option<Region> {
        let faces = self.detector.faces(frame);
        self.frames_since_count = 0;
        self.frames_with_several_faces =
            if faces.len() > 1 { self.frames_with_several_faces.saturating_add(1) } else { 0 };
        faces.first().copied()
    }
}
