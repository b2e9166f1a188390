//! Each kernel against its definition in 64 bits, at sizes that leave every kind of remainder.

use super::attention::{Attending, Head};
use super::fixed::{Product, Quantised};
use super::pairs::{Portable, WithPairs};
use super::quads::{InPairs, WithQuads};
use super::*;

/// On the plainest instructions.
fn plainly<Work: WithQuads>(work: Work) -> Work::Output {
    work.run::<_, 4, 2>(InPairs(Portable))
}

/// From −2 to 2, in no order.
fn values(count: usize, seed: usize) -> Vec<f32> {
    (0..count).map(|index| 2.0 * (((index + 7 * seed) * (index + 3)) as f64).sin() as f32).collect()
}

fn assert_close(found: &[f32], expected: impl Iterator<Item = f64>, tolerance: f64) {
    let expected = Vec::from_iter(expected);
    assert_eq!(found.len(), expected.len());
    for (&found, expected) in found.iter().zip(expected) {
        assert!((f64::from(found) - expected).abs() <= tolerance, "{found} against {expected}");
    }
}

fn product(left: &[f32], right: &[f32], columns: usize) -> Vec<f64> {
    let entry = |row: &[f32], column: usize| -> f64 {
        row.iter().zip(right.chunks(columns)).map(|(&a, b)| f64::from(a) * f64::from(b[column])).sum()
    };
    let rows = left.chunks(right.len() / columns);
    rows.flat_map(|row| (0..columns).map(move |column| entry(row, column))).collect()
}

#[test]
fn products_hold_for_any_shape() {
    for (rows, depth, columns) in [(1, 1, 1), (7, 5, 3), (13, 33, 119), (50, 9, 64), (101, 20, 200)] {
        let left = values(rows * depth, 0);
        let right = values(depth * columns, 1);
        let bias = values(columns, 2);
        let expected = product(&left, &right, columns);
        let expected =
            || expected.iter().zip(bias.iter().cycle()).map(|(value, &bias)| value + f64::from(bias));
        let mut sum = bias.repeat(rows);
        add_product(&mut sum, &left, &right, columns);
        assert_close(&sum, expected(), 1e-4);
        let by_column =
            Vec::from_iter((0..columns * depth).map(|index| right[index % depth * columns + index / depth]));
        let double = |part: &mut [f32]| part.iter_mut().for_each(|value| *value *= 2.0);
        let doubled = Packed::new(by_column.chunks(depth), depth).apply(&left, &bias, double);
        assert_close(&doubled, expected().map(|value| 2.0 * value), 1e-2);

        // The plainest instructions give the same bits, in the tiles of each kind of processor.
        let levels = Quantised::of_rows(&left, depth);
        for width in [8, 64] {
            let mut output = sum.clone();
            let right = &Packed::of(Quantised::new(by_column.chunks(depth), depth), depth, width);
            let product = Product { output: &mut output, left: &levels, right, bias: &bias };
            if width == 8 {
                product.run::<_, 4, 2>(Portable)
            } else {
                product.run::<_, 6, 16>(Portable)
            }
            double(&mut output);
            assert_eq!(output, doubled);
        }
    }
}

#[test]
fn fixed_point_neither_overflows_nor_hides_what_is_not_finite() {
    let square =
        |values: &[f32]| Packed::new([values].into_iter(), values.len()).apply(values, &[0.0], |_| {})[0];
    assert_close(
        &[square(&[-3.0; 4096]) / 4096.0, square(&[3.0, 0.0]), square(&[0.0; 3])],
        [9.0, 9.0, 0.0].into_iter(),
        1e-2,
    );
    assert!(!square(&[1.0, f32::NAN]).is_finite() && !square(&[1.0, f32::INFINITY]).is_finite());
}

#[test]
fn standardised_rows_have_no_mean_and_unit_variance() {
    let mut rows = [vec![5.0; 70], [1.0, 7.0].repeat(35)].concat();
    standardise(&mut rows, 70, 1e-6);
    assert_close(&rows, [vec![0.0; 70], [-1.0, 1.0].repeat(35)].concat().into_iter(), 1e-6);
}

#[test]
fn softmax_numerators_are_exponentials_over_the_largest() {
    let logits = Vec::from_iter((0..1003).map(|index| 100.0 - index as f32 / 32.0).chain([-1e30]));
    let mut found = logits.clone();
    let (_, total) = softmax_numerators(&mut found, 2.0);
    let expected = || logits.iter().map(|&logit| (2.0 * (f64::from(logit) - 100.0)).exp());
    assert_close(&[total, sum(&found)], [expected().sum(); 2].into_iter(), 1e-5);
    for (found, expected) in found.iter().zip(expected()) {
        assert_close(&[*found], [expected].into_iter(), 3e-7 * expected + 1e-13);
    }
}

#[test]
fn gelu_is_the_value_times_its_normal_probability() {
    let mut found = [-1e20, -3.0, -1.0, 0.0, 0.5, 2.0, 40.0];
    gelu(&mut found);
    assert_close(
        &found,
        [0.0, -0.004_049_694, -0.158_655_254, 0.0, 0.345_731_231, 1.954_499_736, 40.0].into_iter(),
        5e-7,
    );
}

#[test]
fn attention_is_a_softmax_mean_of_values_for_each_head() {
    for (tokens, width, heads) in [(1, 4, 2), (53, 12, 3), (16, 128, 2), (195, 4, 1)] {
        let projected = values(tokens * 3 * width, 0);
        let head_width = width / heads;
        let at = |token: usize, part: usize, channel: usize| {
            f64::from(projected[(3 * token + part) * width + channel])
        };
        let expected = (0..tokens * width).map(|index| {
            let query = index / width;
            let channel = index % width;
            let head = || (0..head_width).map(|offset| channel / head_width * head_width + offset);
            let weight =
                |key| head().map(|channel| at(query, 0, channel) * at(key, 1, channel)).sum::<f64>().exp();
            (0..tokens).map(|key| weight(key) * at(key, 2, channel)).sum::<f64>()
                / (0..tokens).map(weight).sum::<f64>()
        });
        let found = self_attention(&projected, width, heads);
        assert_close(&found, expected, 1e-2);

        let [queries, keys, values] = [0, 1, 2].map(|part| projected[part * width..].chunks(3 * width));
        let head = &Head::new(keys, values, head_width);
        let first = Attending { head, queries: Quantised::new(queries, head_width) };
        let own = Vec::from_iter(found.chunks(width).flat_map(|row| &row[..head_width]).copied());
        assert_eq!(first.run::<_, 4, 2>(Portable), own, "the plainest instructions give the same bits");
    }
}

#[test]
fn covariance_is_about_the_weighted_mean() {
    for (count, outcomes) in [(1, 1), (4, 2), (11, 53), (7, 64)] {
        let features = values(count * outcomes, 0);
        let mut probabilities = values(outcomes, 1);
        let (_, total) = softmax_numerators(&mut probabilities, 1.0);
        probabilities.iter_mut().for_each(|probability| *probability /= total);
        let at = |feature: usize, outcome: usize| f64::from(features[feature * outcomes + outcome]);
        let expect = |value: &dyn Fn(usize) -> f64| -> f64 {
            (0..outcomes).map(|outcome| f64::from(probabilities[outcome]) * value(outcome)).sum()
        };
        let mean = |feature| expect(&|outcome| at(feature, outcome));
        let (means, found) = covariance(&mut features.clone(), &probabilities);
        assert_close(&means, (0..count).map(mean), 1e-5);
        assert_close(&[dot(&features[..outcomes], &probabilities)], [mean(0)].into_iter(), 1e-5);
        let entry = |a, b| expect(&|outcome| at(a, outcome) * at(b, outcome)) - mean(a) * mean(b);
        assert_close(&found, (0..count * count).map(|index| entry(index / count, index % count)), 1e-5);
    }
}

#[test]
fn softplus_holds_near_zero_and_far_from_it() {
    let inputs = [values(77, 0), vec![0.0, -20.0, 12.0, -200.0, 200.0]].concat();
    let mut found = inputs.clone();
    softplus(&mut found);
    assert_close(&found, inputs.iter().map(|&input| f64::from(input).exp().ln_1p()), 1e-6);
}

#[test]
fn even_attention_over_many_tokens_does_not_overflow_and_hides_no_nan() {
    for attend in [self_attention, narrow_attention] {
        for tokens in [197, 769, 1500] {
            let projected = [0.0, 0.0, 1.0, 1.0, 3.0, -3.0].repeat(tokens);
            assert_close(&attend(&projected, 2, 1), [3.0, -3.0].repeat(tokens).into_iter(), 2e-2);
        }
        for part in 0..3 {
            let mut projected = values(5 * 6, 0);
            projected[2 * part] = f32::NAN;
            assert!(attend(&projected, 2, 1)[0].is_nan());
        }
    }
}

#[test]
fn narrow_attention_is_near_the_precise_one_and_alike_on_every_processor() {
    for (tokens, width, heads) in [(1, 4, 2), (53, 12, 3), (64, 128, 2), (195, 6, 1), (258, 64, 1)] {
        // Keys and values lie far from zero, as DINOv2's do, and logits have a deviation of 2.
        let mut projected = values(tokens * 3 * width, 0);
        for row in projected.chunks_mut(3 * width) {
            let (queries, rest) = row.split_at_mut(width);
            queries.iter_mut().for_each(|query| *query /= ((width / heads) as f32).sqrt());
            rest.iter_mut().for_each(|value| *value += 10.0);
        }
        let found = narrow_attention(&projected, width, heads);
        let mut errors = self_attention(&projected, width, heads);
        add_scaled(&mut errors, -1.0, &found);
        // The values' deviation is 1.4.
        let error = (dot(&errors, &errors) / errors.len() as f32).sqrt();
        assert!(error < 0.04, "{error} with {tokens} tokens");

        let [queries, keys, values] = [0, 1, 2].map(|part| projected[part * width..].chunks(3 * width));
        let head = &plainly(narrow_attention::Preparing { keys, values, width: width / heads });
        let own = Vec::from_iter(found.chunks(width).flat_map(|row| &row[..width / heads]).copied());
        assert_eq!(plainly(narrow_attention::Attending { head, queries }), own);
    }
    let wide = values(5 * 3 * 65, 0);
    assert_eq!(narrow_attention(&wide, 65, 1), self_attention(&wide, 65, 1));
}

#[test]
fn narrow_attention_keeps_many_faint_weights_beside_a_peak() {
    // One key weighs as much as the 1,000 others together. Values of one size in a span fill its sums the most.
    let token =
        |index| if index == 0 { [1.0, 1000_f32.ln(), 0.0] } else { [1.0, 0.0, f32::from(index >= 512)] };
    let projected = Vec::from_iter((0..=1000).flat_map(token));
    assert_close(&narrow_attention(&projected, 1, 1)[..1], [489.0 / 2000.0].into_iter(), 0.02);
}

#[test]
fn rough_gelu_is_near_the_exact_one() {
    let inputs = Vec::from_iter((-600..600).map(|step| step as f32 / 100.0).chain([-1e20, 40.0]));
    let [mut exact, mut rough] = [inputs.clone(), inputs];
    gelu(&mut exact);
    rough_gelu(&mut rough);
    assert_close(&rough, exact.into_iter().map(f64::from), 3e-4);
}

#[test]
fn a_rotation_spreads_a_spike_keeps_products_and_undoes_itself() {
    for length in [8, 16, 50, 384, 1024, 1536] {
        let [a, b] = [0, 1].map(|seed| values(length, seed));
        let [mut first, mut second] = [a.clone(), b.clone()];
        rotate(&mut first);
        rotate(&mut second);
        assert_close(&[dot(&first, &second)], [dot(&a, &b).into()].into_iter(), 1e-3);
        rotate(&mut first);
        assert_close(&first, a.into_iter().map(f64::from), 1e-5);
    }
    let mut spike = [0.0; 384];
    spike[5] = 1.0;
    rotate(&mut spike);
    assert!(spike.iter().all(|value| value.abs() < 0.24));
}

#[test]
fn narrow_products_are_exact_at_the_limit_of_their_sums() {
    for (rows, depth, columns) in [(1, 1, 1), (7, 5, 3), (13, 70, 119), (48, 384, 64), (50, 1536, 9)] {
        // The first row and column have one sign and one size throughout, which fills a sum the most.
        let mut weights = values(columns * depth, 1);
        weights[..depth].fill(1.0);
        let scales = Vec::from_iter(weights.chunks(depth).map(|column| Narrow::finest_scale(column) + 1e-9));
        let levels =
            Vec::from_iter((0..weights.len()).map(|at| (weights[at] / scales[at / depth]).round() as i8));
        let mut left = Vec::from_iter(values(rows * depth, 0).iter().map(|value| (31.0 * value).round()));
        left[..depth].fill(63.0);
        left.chunks_mut(depth).skip(1).for_each(|row| row[0] = -63.0);
        let bias = values(columns, 2);
        let [mut found, mut in_pairs] = [(); 2].map(|()| vec![0.0; rows * columns]);
        Narrow::new(&levels, &scales).unwrap().apply_to_block(&left, &bias, &mut found);
        let right = &plainly(narrow::Packing { levels: &levels, scales: &scales });
        plainly(narrow::Product { output: &mut in_pairs, input: &left, right, bias: &bias });
        let expected = left.chunks(depth).flat_map(|row| {
            let sum =
                |column: &[i8]| row.iter().zip(column).map(|(&a, &b)| a as i32 * i32::from(b)).sum::<i32>();
            Vec::from_iter((0..columns).map(|at| sum(&levels[at * depth..]) as f32 * scales[at] + bias[at]))
        });
        assert!(found == Vec::from_iter(expected) && found == in_pairs, "{rows} by {depth} by {columns}");
    }
    assert!(Narrow::new(&[16; 64], &[1.0]).is_some() && Narrow::new(&[17; 64], &[1.0]).is_none());
    let mut output = [0.0];
    Narrow::new(&[1, 1], &[1.0]).unwrap().apply_to_block(&[1.0, f32::NAN], &[0.0], &mut output);
    assert!(output[0].is_nan());
}
