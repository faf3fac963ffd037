//! Opens a container's log where reading stopped.
//!
//! The route `pods/log` serves only the newest file of a rotated log, and mixes the unfinished lines of stdout and
//! stderr. So Berth reads the node's log files, and uses that route only where it cannot.

use std::io;

use async_compression::tokio::bufread::GzipDecoder;
use futures::TryStreamExt;
use http::{Request, StatusCode, header};
use http_body_util::BodyExt;
use itertools::Itertools;
use k8s_openapi::{api::core::v1::Pod, jiff::Timestamp};
use kube::{Api, api::LogParams, client::Body};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio_util::{compat::FuturesAsyncReadCompatExt, io::StreamReader};

use super::{
    ContainerRun, RunState,
    position::{LogExcerpt, LogPosition, Mark, Start},
};
use crate::{Cluster, Error, Result};

const EXCERPT_BYTES: usize = 512 << 10;
/// Only `pods/log` has longer records. It drops the rest of such a line.
const MAX_RECORD_BYTES: u64 = 1 << 20;
/// The kubelet's default `containerLogMaxFiles`. With so many files, it may have deleted an earlier one.
const MAX_FILES: usize = 5;
const MAX_ATTEMPTS: usize = 3;

pub(super) type Bytes = Box<dyn AsyncBufRead + Send + Unpin>;

/// Reads one file of a log, as far as it went when it was opened.
pub struct LogReader {
    source: Bytes,
    offset: Option<u64>,
    start: Start,
    /// Whether the file was the newest. Otherwise the log must be opened again afterwards.
    pub is_newest: bool,
}

pub(super) fn broken(error: io::Error) -> Error {
    Error::Unreachable(error.to_string())
}

/// Appends the next record, and returns whether it was whole.
pub(super) async fn read_record(source: &mut Bytes, into: &mut Vec<u8>) -> Result<bool> {
    let read = source.take(MAX_RECORD_BYTES).read_until(b'\n', into).await.map_err(broken)?;
    if read as u64 == MAX_RECORD_BYTES && !into.ends_with(b"\n") {
        into.push(b'\n');
    }
    Ok(read > 0 && into.ends_with(b"\n"))
}

impl LogReader {
    pub async fn next(&mut self) -> Result<Option<LogExcerpt>> {
        let mut records = Vec::new();
        while records.len() < EXCERPT_BYTES {
            let whole = records.len();
            if !read_record(&mut self.source, &mut records).await? {
                // The runtime may be writing the newest file's last record just now.
                records.truncate(if self.is_newest { whole } else { records.len() });
                break;
            }
        }
        let (offset, start) = (self.offset, std::mem::replace(&mut self.start, Start::Exact));
        self.offset = offset.map(|offset| offset + records.len() as u64);
        Ok((!records.is_empty()).then_some(LogExcerpt { records, offset, start }))
    }
}

enum Opened {
    Reader(LogReader),
    Gone,
    /// The node does not serve its files, or has rotated them meanwhile.
    Failed,
}

/// Finds a run's files in the kubelet's listing of a directory, oldest first. They are named `0.log`,
/// `0.log.20260101-120000` or, once compressed, `0.log.20260101-110000.gz`.
fn files_in<'a>(listing: &'a str, newest: &str) -> Vec<&'a str> {
    let names =
        listing.split('"').filter(|name| name.starts_with(newest) && !name.ends_with(".tmp"));
    let ordered = names.sorted_by_key(|name| (*name == newest, *name));
    ordered.unique_by(|name| name.trim_end_matches(".gz")).collect()
}

impl Cluster {
    /// Gives `None` if the node has deleted the log.
    pub async fn open_log(
        &self,
        run: &ContainerRun,
        at: &LogPosition,
    ) -> Result<Option<LogReader>> {
        let newest = format!("{}.log", run.number);
        if let Some(mark) = &at.mark
            && let Some(reader) = self.open_after(run, &newest, mark).await?
        {
            return Ok(Some(LogReader { is_newest: true, ..reader }));
        }
        for _ in 0..MAX_ATTEMPTS {
            let Some(listing) = self.list_files(run).await? else { break };
            match self.open_among(run, at, &listing, &newest).await? {
                Opened::Reader(reader) => return Ok(Some(reader)),
                Opened::Gone => return Ok(None),
                Opened::Failed => {}
            }
        }
        let since = at.read_until.and_then(|at| Timestamp::from_second(at.timestamp().max(1)).ok());
        let source =
            self.open_api(run, LogParams { since_time: since, ..LogParams::default() }).await?;
        Ok(source.map(|source| LogReader {
            source,
            offset: None,
            start: Start::ByTime,
            is_newest: true,
        }))
    }

    async fn open_among(
        &self,
        run: &ContainerRun,
        at: &LogPosition,
        listing: &str,
        newest: &str,
    ) -> Result<Opened> {
        let files = files_in(listing, newest);
        let may_lack_start = at.read_until.is_none() && files.len() >= MAX_FILES;
        let mut next = (0, if may_lack_start { Start::AfterGap } else { Start::ByTime });
        for (index, file) in files.iter().enumerate().rev() {
            let Some(mark) = &at.mark else { break };
            let Some(mut reader) = self.open_after(run, file, mark).await? else { continue };
            reader.is_newest = index + 1 == files.len();
            if reader.is_newest || !reader.source.fill_buf().await.map_err(broken)?.is_empty() {
                return Ok(Opened::Reader(reader));
            }
            next = (index + 1, Start::Exact);
            break;
        }
        let (index, start) = next;
        let Some(file) = files.get(index) else { return Ok(Opened::Gone) };
        let Some(mut source) = self.open_file(run, file, 0).await? else {
            return Ok(Opened::Failed);
        };
        let first = source.fill_buf().await.map_err(broken)?;
        // Docker writes JSON, which only the kubelet reads.
        let is_readable = !first.starts_with(b"{");
        // After a rotation, the names that were listed belong to other files.
        let is_unchanged =
            self.list_files(run).await?.is_some_and(|now| files_in(&now, newest) == files);
        let is_newest = index + 1 == files.len();
        Ok(match is_readable && is_unchanged {
            true => Opened::Reader(LogReader { source, offset: Some(0), start, is_newest }),
            false => Opened::Failed,
        })
    }

    /// Gives `None` unless the file has the marked record.
    async fn open_after(
        &self,
        run: &ContainerRun,
        file: &str,
        mark: &Mark,
    ) -> Result<Option<LogReader>> {
        let Some(mut source) = self.open_file(run, file, mark.offset).await? else {
            return Ok(None);
        };
        let mut record = Vec::new();
        read_record(&mut source, &mut record).await?;
        let offset = Some(mark.offset + record.len() as u64);
        let reader = LogReader { source, offset, start: Start::Exact, is_newest: false };
        Ok((Mark::of(mark.offset, &record) == *mark).then_some(reader))
    }

    async fn list_files(&self, run: &ContainerRun) -> Result<Option<String>> {
        let Some(source) = self.open_file(run, "", 0).await? else { return Ok(None) };
        let mut listing = String::new();
        source.take(MAX_RECORD_BYTES).read_to_string(&mut listing).await.map_err(broken)?;
        Ok(Some(listing))
    }

    async fn open_file(
        &self,
        run: &ContainerRun,
        file: &str,
        offset: u64,
    ) -> Result<Option<Bytes>> {
        let ContainerRun { node, namespace, pod, pod_uid, container, .. } = run;
        let path = format!(
            "/api/v1/nodes/{node}/proxy/logs/pods/{namespace}_{pod}_{pod_uid}/{container}/{file}"
        );
        let is_compressed = file.ends_with(".gz");
        let mut request = Request::get(path);
        if let Some(release) = self.release().await? {
            request = request.header("impersonate-user", release.log_reader());
        }
        if offset > 0 && !is_compressed {
            request = request.header(header::RANGE, format!("bytes={offset}-"));
        }
        let request =
            request.body(Body::empty()).map_err(|error| Error::Refused(error.to_string()))?;
        let response = self.log_client.send(request).await?;
        let skipped = match response.status() {
            StatusCode::PARTIAL_CONTENT => 0,
            StatusCode::OK => offset,
            status if status.as_u16() == 429 || status.as_u16() > 501 => {
                return Err(Error::Unreachable(format!("the node {node} answered {status}")));
            }
            _ => return Ok(None),
        };
        let body =
            StreamReader::new(response.into_body().into_data_stream().map_err(io::Error::other));
        let mut source: Bytes = match is_compressed {
            true => Box::new(BufReader::new(GzipDecoder::new(body))),
            false => Box::new(body),
        };
        tokio::io::copy_buf(&mut (&mut source).take(skipped), &mut tokio::io::sink())
            .await
            .map_err(broken)?;
        Ok(Some(source))
    }

    /// Opens `pods/log`. Gives `None` if the pod or the container no longer exists.
    pub(super) async fn open_api(
        &self,
        run: &ContainerRun,
        params: LogParams,
    ) -> Result<Option<Bytes>> {
        let params = LogParams {
            container: Some(run.container.clone()),
            previous: run.state == RunState::Superseded,
            timestamps: true,
            ..params
        };
        let pods = Api::<Pod>::namespaced(self.log_client.clone(), &run.namespace);
        match pods.log_stream(&run.pod, &params).await {
            Err(kube::Error::Api(status)) if matches!(status.code, 400 | 404) => Ok(None),
            // A namespace that is deleted takes Berth's permissions with it.
            Err(kube::Error::Api(status))
                if status.code == 403 && pods.get_metadata_opt(&run.pod).await?.is_none() =>
            {
                Ok(None)
            }
            opened => Ok(Some(Box::new(Box::pin(opened?).compat()))),
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_file_of_a_run_is_listed_once_and_in_order() {
        let names =
            ["1.log", "1.log.2-0.gz", "1.log.2-0", "1.log.3-0.tmp", "1.log.1-0.gz", "11.log"];
        let listing = names.map(|name| format!("<a href=\"{name}\">{name}</a>\n")).concat();
        assert_eq!(super::files_in(&listing, "1.log"), ["1.log.1-0.gz", "1.log.2-0", "1.log"]);
    }
}
