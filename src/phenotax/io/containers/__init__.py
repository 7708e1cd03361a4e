"""Files that hold typed objects, not text: R's, AnnData's, BIOM and Parquet. Each is taken apart into `parts`."""
