// Every form of the subset. A test runs this both as compiled and as the verifier reads it.

use core::cmp::{max, min};
use oracles::Sample::Mode::{self, Idle as Resting, Run};
use oracles::Sample::{Bytes, Point};
use oracles::t::*;

const LIMIT: i32 = 2 * HALF + 1;
const HALF: i32 = 2;
const SIZE: usize = 3;
const ORIGIN: Point = Point { x: 0, y: 0 };
const TABLE: [i16; SIZE + 1] = [-1, 10, -100, 1000];

type Pair = (i32, Option<u8>);

#[derive(Clone, Copy, Default, PartialEq)]
enum Side {
    Left,
    #[default]
    Middle,
    Right,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Reading {
    side: Side,
    level: u8,
}

pub fn initialize() -> (State, Outputs) {
    (State::default(), Outputs { y: 1, ..Default::default() })
}

fn bump(count: &mut u8, by: u8) {
    if by == 0 {
        return;
    }
    *count += by;
}

fn advance(state: &mut State) -> Mode {
    use Mode::*;
    bump(&mut state.count, 1);
    state.mode = match state.mode {
        Idle => Run,
        Run if state.count > 2 => return Stop,
        other => other,
    };
    state.mode
}

fn sum(Point { x, y }: &Point) -> i32 {
    x + *y
}

fn first_big(bytes: &Bytes) -> Option<usize> {
    for index in 0..bytes.len() {
        if bytes[index] > 2 {
            return Some(index);
        }
    }
    None
}

fn late_inference(byte: u8) -> i64 {
    let mut total = 200;
    let step = 50;
    total += step;
    total = total + byte;
    total as i64
}

fn casts(a: i32) -> i64 {
    let wide = 3_000_000_000;
    let unsigned: u32 = wide;
    let fallback = 1 << (a & 31);
    (fallback as i64) + (!0 as u16) as i64 + unsigned as i64 + (a as u8 as i8) as i64 + (1 << 31) as u64 as i64
}

pub fn compute(state: &mut State, inputs: &Inputs) -> Outputs {
    let Inputs { a, b, mut bytes, point, .. } = *inputs;
    let (byte, mut next) = (bytes[0], None);
    let y = match inputs.which {
        0 => (a + b) as i64,
        1 => (a - b * 3) as i64,
        2 => (a / b) as i64 + (a % b) as i64,
        3 => ((a << b) ^ (a >> byte) | !b & 0x0F) as i64,
        4 => (-a) as i64 + b.abs() as i64,
        5 => a.saturating_add(b) as i64 + a.saturating_sub(b) as i64 * 3 + a.saturating_mul(b) as i64 * 7,
        6 => byte.saturating_sub(bytes[1]) as i64 + byte.saturating_add(250) as i64 * 3 + byte.saturating_mul(100) as i64 * 7,
        7 => a.wrapping_mul(b).wrapping_sub(i32::MAX).wrapping_add(a) as i64,
        8 => a.checked_add(b).or(a.checked_div(b)).and_then(|it| it.checked_rem(a)).map_or(-7, |it| it as i64),
        9 => (a.clamp(b, LIMIT).min(3) as i64).max(min(a, b) as i64 - max(a, 1) as i64),
        10 => late_inference(byte),
        11 => casts(a),
        12 => TABLE[byte as usize] as i64,
        13 => {
            bytes[a as usize] += 100;
            bytes[1] = bytes[bytes[2] as usize % 4];
            let [first, .., last] = bytes;
            i64::from(first) * 256 + i64::from(last) + bytes[1] as i64
        }
        14 => {
            next = Some(advance(state));
            state.count as i64
        }
        15 => match (state.mode, point) {
            (Resting | Run, Some(Point { x: 0..=2, y })) if y != a => y as i64,
            (Mode::Stop, Some(ORIGIN)) => 5,
            (_, Some(Point { x: near @ (..-3 | LIMIT), .. })) => near as i64,
            (mode, None) => mode as i64,
            _ => -1,
        },
        16 => match (a, b) {
            (1, other) | (other, 2) => other as i64,
            (HALF, _) | (-1, _) => 100,
            (i32::MIN, _) => unreachable!(),
            _ => 7,
        },
        17 => {
            let Some(point) = &point else { return Outputs::default() };
            sum(point) as i64
        }
        18 => {
            if let Some(point) = point && point.x > a {
                state.mode = Mode::Stop;
                point.y as i64
            } else if matches!(point, Some(Point { y: 1, x }) if x < 2) {
                1
            } else {
                point.unwrap().x as i64
            }
        }
        19 => {
            next = (a < b).then_some(Run).filter(|_| byte > 0);
            (b != 0).then(|| a / b).unwrap_or(-5) as i64 + point.unwrap_or_default().y as i64
        }
        20 => (a > 0).then_some(a + b).map(|it| it - 1).is_some_and(|it| it > 1) as i64 + point.is_none() as i64 * 2,
        21 => first_big(&bytes).map_or(-1, |index| index as i64),
        22 => {
            let mut total = 0;
            for &byte in bytes.iter() {
                if byte == 1 {
                    continue;
                }
                for _ in 1..=2 {
                    total += byte;
                    if total > 5 {
                        break;
                    }
                }
                if byte == 3 {
                    break;
                }
            }
            total as i64
        }
        23 => {
            let a = a.wrapping_add(1);
            let inner = {
                const LIMIT: i32 = 1;
                let a = a / 2;
                a + LIMIT
            };
            let late;
            if a > LIMIT { late = 1 } else { late = inner }
            late as i64 + a as i64
        }
        24 => {
            let mut reading = Reading { level: byte, ..Default::default() };
            if a < 0 {
                reading.side = Side::Left;
            }
            let usual: Reading = Default::default();
            (reading == usual) as i64 + reading.side as i64 * 2 + (reading.side != Side::Right) as i64 * 8
        }
        25 => {
            assert!(a != 1 || b / (a - 1 + byte as i32) > 0, "{a}");
            assert_ne!(point, Some(ORIGIN));
            (-2..=LIMIT).contains(&a) as i64 + (0..3).contains(&byte) as i64 * 2
        }
        26 => {
            let mut order = 1;
            let point = Point { y: { order *= 2; order }, x: { order += 3; order } };
            let mut cells = [0; SIZE];
            let mut at = 0;
            cells[{ at += 1; at }] = { at += 1; point.x * 10 + point.y };
            (cells[2] + order + { order = a % 5; order }) as i64
        }
        27 => {
            let mut pair: Pair = (a, None);
            pair.1 = (b > 0).then_some(byte);
            *state = State { count: pair.1.unwrap_or(b'a'), ..*state };
            pair.0 as i64
        }
        28 => {
            let scale = 0.1;
            let level = a as f32 * scale - b as f32 / 3.0;
            if level <= -1.5 { -level as i64 } else { (level as f64 * 1e3) as i16 as i64 }
        }
        _ => (a > 0 && 10 / a > b || (b > 1) & (a < 3) ^ !(byte == 0)) as i64,
    };
    Outputs { y, next }
}
