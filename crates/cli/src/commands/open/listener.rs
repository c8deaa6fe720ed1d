//! As much HTTP/1.1 as a browser on this machine needs, with a thread for each connection.
//!
//! tiny_http would do, but its pool can leave a new connection waiting for an idle one to close.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use http::header::{CONTENT_LENGTH, TRANSFER_ENCODING};
use http::{HeaderName, StatusCode};

const LONGEST_HEAD: u64 = 64 << 10;
const MOST_HEADERS: usize = 100;
const IDLE_TIME: Duration = Duration::from_secs(120);

/// A request whose body has not been read, so that a stranger's never is.
pub type Request<'a> = http::Request<&'a mut dyn Read>;
pub type Response = http::Response<Cow<'static, [u8]>>;

/// Answers requests for ever.
pub fn serve(
    listener: &TcpListener,
    respond: impl Fn(Request) -> Response + Send + Sync + 'static,
) {
    let respond = Arc::new(respond);
    for stream in listener.incoming().flatten() {
        let respond = respond.clone();
        // A browser that hangs up, or a lack of threads, is no reason to stop.
        let _ = thread::Builder::new().spawn(move || converse(&stream, &*respond));
    }
}

fn converse(stream: &TcpStream, respond: &dyn Fn(Request) -> Response) -> io::Result<()> {
    stream.set_nodelay(true)?;
    stream.set_read_timeout(Some(IDLE_TIME))?;
    let mut reader = BufReader::new(stream);
    while !reader.fill_buf()?.is_empty() {
        let Some((head, length)) = parse(&read_head(&mut reader)?) else {
            return write(stream, &plain(StatusCode::BAD_REQUEST, "This is not a request."));
        };
        let mut body = reader.by_ref().take(length);
        write(stream, &respond(head.map(|()| &mut body as &mut dyn Read)))?;
        if body.limit() > 0 {
            break;
        }
    }
    Ok(())
}

fn read_head(reader: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let (mut head, mut reader) = (Vec::new(), reader.take(LONGEST_HEAD));
    while reader.read_until(b'\n', &mut head)? > "\r\n".len() {}
    Ok(head)
}

/// A request's head, and the length of its body.
fn parse(head: &[u8]) -> Option<(http::Request<()>, u64)> {
    let mut headers = [httparse::EMPTY_HEADER; MOST_HEADERS];
    let mut parsed = httparse::Request::new(&mut headers);
    parsed.parse(head).ok().filter(httparse::Status::is_complete)?;
    let mut builder = http::Request::builder().method(parsed.method?).uri(parsed.path?);
    for header in parsed.headers {
        builder = builder.header(header.name, header.value);
    }
    let request = builder.body(()).ok()?;
    if request.headers().contains_key(TRANSFER_ENCODING) {
        return None;
    }
    let length = match request.headers().get(CONTENT_LENGTH) {
        Some(length) => length.to_str().ok()?.parse().ok()?,
        None => 0,
    };
    Some((request, length))
}

fn write(mut stream: &TcpStream, response: &Response) -> io::Result<()> {
    let mut bytes = Vec::new();
    write!(bytes, "HTTP/1.1 {}\r\n", response.status())?;
    for (name, value) in response.headers() {
        write!(bytes, "{name}: {}\r\n", value.to_str().unwrap_or_default())?;
    }
    write!(bytes, "{CONTENT_LENGTH}: {}\r\n\r\n", response.body().len())?;
    bytes.extend_from_slice(response.body());
    stream.write_all(&bytes)
}

pub fn response(content_type: &'static str, body: impl Into<Cow<'static, [u8]>>) -> Response {
    let mut response = Response::new(body.into());
    for (name, value) in [
        ("content-type", content_type),
        ("cache-control", "no-store"),
        // No other page may frame, load or learn the address of anything here.
        ("content-security-policy", "frame-ancestors 'none'"),
        ("cross-origin-resource-policy", "same-origin"),
        ("referrer-policy", "no-referrer"),
        ("x-content-type-options", "nosniff"),
    ] {
        let value = http::HeaderValue::from_static(value);
        response.headers_mut().insert(HeaderName::from_static(name), value);
    }
    response
}

pub fn plain(status: StatusCode, text: &str) -> Response {
    let mut response = response("text/plain; charset=utf-8", text.as_bytes().to_vec());
    *response.status_mut() = status;
    response
}
