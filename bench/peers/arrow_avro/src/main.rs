//! Reads a line of JSON, {schema, payloads in hex}. For each line after that, decodes every
//! payload into Arrow's columns, 1,024 rows to a batch, and prints the seconds that it took.

use std::error::Error;
use std::hint::black_box;
use std::io::stdin;
use std::time::Instant;

use arrow_avro::reader::{Decoder, DecoderMode, ReaderBuilder};
use arrow_avro::schema::{AvroSchema, SchemaStore};

type Outcome<T> = Result<T, Box<dyn Error>>;

fn decoder_for(schema: &str) -> Outcome<Decoder> {
    let mut store = SchemaStore::new();
    let fingerprint = store.register(AvroSchema::new(schema.to_owned()))?;
    Ok(ReaderBuilder::new()
        .with_writer_schema_store(store)
        .with_active_fingerprint(fingerprint)
        .with_decoder_mode(DecoderMode::UnframedDatum)
        .build_decoder()?)
}

fn decode_all(decoder: &mut Decoder, payloads: &[Vec<u8>]) -> Outcome<()> {
    for payload in payloads {
        assert_eq!(decoder.decode(payload)?, payload.len());
        if decoder.batch_is_full() {
            black_box(decoder.flush()?);
        }
    }
    black_box(decoder.flush()?);
    Ok(())
}

fn main() -> Outcome<()> {
    let mut lines = stdin().lines();
    let job: serde_json::Value = serde_json::from_str(&lines.next().ok_or("no job")??)?;
    let mut decoder = decoder_for(job["schema"].as_str().ok_or("no schema")?)?;
    let mut payloads = Vec::new();
    for payload in job["payloads"].as_array().ok_or("no payloads")? {
        payloads.push(hex::decode(payload.as_str().ok_or("no hex")?)?);
    }

    for _ in lines {
        let start = Instant::now();
        decode_all(&mut decoder, &payloads)?;
        println!("{}", start.elapsed().as_secs_f64());
    }
    Ok(())
}
