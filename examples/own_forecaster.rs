//! A forecaster that learns while a program runs, and keeps what it has learned:
//! `cargo run --release --example own_forecaster`

use std::time::Duration;

use turnaround::{Forecaster, Submission};

fn main() -> Result<(), turnaround::Error> {
    let mut forecaster = Forecaster::built_in()?;
    let render = |frames: f64| Submission::new().program("render").input_size(frames);
    for frames in [10.0, 20.0, 40.0, 80.0, 160.0] {
        forecaster.submit("earlier", render(frames), Duration::ZERO)?;
        forecaster.finish("earlier", Duration::from_secs_f64(frames / 100.0))?;
    }

    forecaster.submit("tonight", render(100.0), Duration::ZERO)?;
    let forecast = forecaster.forecast("tonight")?;
    println!("100 frames take {:.2?}", forecast.quantile(0.5));
    println!("Still running after 2 s, they take {:.2?}", forecast.given_elapsed(Duration::from_secs(2)).quantile(0.5));

    forecaster.save("forecaster.safetensors")?;
    let reloaded = Forecaster::load("forecaster.safetensors")?;
    println!("Unfinished after a restart: {:?}", Vec::from_iter(reloaded.unfinished()));
    Ok(())
}
