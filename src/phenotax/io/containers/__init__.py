"""Files that hold typed objects, not text: R's, AnnData's and Parquet. Each is taken apart into `parts`."""
