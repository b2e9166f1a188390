/// A Gaussian that peaks at 1. Its far tails are zero, since arithmetic on tiny numbers is slow.
pub fn gaussian(offset: f32, width: f32) -> f32 {
    let distance = (offset / width).abs();
    if distance < 5.0 { (-0.5 * distance * distance).exp() } else { 0.0 }
}
