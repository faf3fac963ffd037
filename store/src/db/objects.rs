//! The S3-compatible storage that takes chunks of logs and of source off Postgres, if there is one.

use std::sync::Arc;

use bytes::Bytes;
use object_store::{ObjectStore, ObjectStoreExt, aws::AmazonS3Builder, prefix::PrefixStore};

use crate::{Error, Result};

#[derive(Clone, Default)]
pub struct Objects(Option<Arc<dyn ObjectStore>>);

impl From<object_store::Error> for Error {
    fn from(error: object_store::Error) -> Self {
        // The message leaves out why a connection failed, such as a certificate that is not trusted.
        let first: &dyn std::error::Error = &error;
        let root = std::iter::successors(Some(first), |error| error.source()).last();
        let (message, cause) = (error.to_string(), root.unwrap_or(first).to_string());
        Self::ObjectStore(if message.contains(&cause) {
            message
        } else {
            format!("{message}: {cause}")
        })
    }
}

impl Objects {
    /// The endpoint, the region and the credentials come from the usual `AWS_*` variables. It makes no call.
    pub fn in_bucket(bucket: &str, prefix: &str) -> Result<Self> {
        let bucket = AmazonS3Builder::from_env().with_bucket_name(bucket).build()?;
        Ok(Self(Some(Arc::new(PrefixStore::new(bucket, prefix)))))
    }

    pub fn exist(&self) -> bool {
        self.0.is_some()
    }

    /// Writes, reads and deletes a small object.
    pub async fn try_out(&self) -> Result<()> {
        let key = format!("doctor/{}", uuid::Uuid::new_v4());
        self.put(&key, Vec::new()).await?;
        let read = self.content(None, Some(key.clone())).await;
        read.and(self.delete(&key).await)
    }

    fn store(&self) -> Result<&dyn ObjectStore> {
        self.0
            .as_deref()
            .ok_or_else(|| Error::ObjectStore("objectStoreUrl is no longer set".into()))
    }

    /// Gives a chunk's content, wherever its row says that it is.
    pub(crate) async fn content(
        &self,
        inline: Option<Vec<u8>>,
        key: Option<String>,
    ) -> Result<Bytes> {
        match key {
            Some(key) => Ok(self.store()?.get(&key.into()).await?.bytes().await?),
            None => Ok(inline.unwrap_or_default().into()),
        }
    }

    pub(crate) async fn put(&self, key: &str, content: Vec<u8>) -> Result<()> {
        Ok(self.store()?.put(&key.into(), content.into()).await.map(drop)?)
    }

    pub(crate) async fn delete(&self, key: &str) -> Result<()> {
        Ok(self.store()?.delete(&key.into()).await?)
    }
}
