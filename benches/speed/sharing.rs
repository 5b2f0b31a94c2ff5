//! What sharing the shapes between streams can cost.

use std::hint::black_box;
use std::time::Instant;

use wirefold::{Collapser, Dialect};

use crate::streams::{self, Carries, Frames};

pub fn print() {
    let long = streams::long(Dialect::OpenAiChat, Carries::Text);
    let short: Frames = long[..10].iter().chain(&long[long.len() - 3..]).cloned().collect();
    let normal = || least(|| (0..1000).for_each(|_| collapse(&short, true)));
    let before = normal();

    println!(
        "| Short streams in which no shape repeats | ns a byte | Against the cache off |\n|---|--:|--:|"
    );
    let mut serial = 0..;
    for count in [1_000, 10_000, 100_000] {
        let mut new_shape = |frame: &Vec<u8>| {
            let key = format!("\"k{}\":null,\"choices\"", serial.next().unwrap());
            str::from_utf8(frame).unwrap().replace("\"choices\"", &key).into_bytes()
        };
        let hostile: Vec<Frames> =
            (0..count).map(|_| short[..4].iter().map(&mut new_shape).collect()).collect();
        let bytes: usize = hostile.iter().flatten().map(Vec::len).sum();
        let [off, on] =
            [false, true].map(|cache| once(|| hostile.iter().for_each(|it| collapse(it, cache))));
        println!("| {count} | {:.2} | {:.2}x |", on * 1e9 / bytes as f64, off / on);
    }
    let first = once(|| (0..1000).for_each(|_| collapse(&short, true)));
    println!("\nThe next 1,000 normal streams, against their speed before: {:.2}x", before / first);
    println!("Those that follow: {:.2}x", before / normal());

    let frames = &long[..100];
    let in_turn = least(|| (0..1000).for_each(|_| collapse(frames, true)));
    let interleaved = least(|| {
        let mut all: Vec<_> = (0..1000).map(|_| Collapser::new(Dialect::OpenAiChat)).collect();
        frames.iter().for_each(|frame| all.iter_mut().for_each(|it| it.push(frame)));
        all.into_iter().for_each(|it| _ = black_box(it.finish()));
    });
    println!("1,000 interleaved streams, against one after another: {:.2}x", in_turn / interleaved);
}

fn collapse(frames: &[Vec<u8>], cache: bool) {
    let mut collapser =
        Collapser::builder().dialect(Dialect::OpenAiChat).shape_cache(cache).build();
    frames.iter().for_each(|frame| collapser.push(frame));
    black_box(collapser.finish());
}

fn least(work: impl Fn()) -> f64 {
    (0..9).map(|_| once(&work)).fold(f64::INFINITY, f64::min)
}

fn once(work: impl Fn()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}
