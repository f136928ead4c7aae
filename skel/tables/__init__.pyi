from .encoding import Table as Table, encode as encode, encode_as as encode_as
from .formats import source_files as source_files
from .partitioned.files import open_table as open_table
from .problems import DataError as DataError, DataWarning as DataWarning
from .readers.libsvm import (
    SparseLayout as SparseLayout,
    read_libsvm as read_libsvm,
    read_sparse as read_sparse,
)
from .reading import read_table as read_table
from .schema import (
    CATEGORICAL as CATEGORICAL,
    NUMERIC as NUMERIC,
    Column as Column,
    Level as Level,
    Schema as Schema,
)
from .targets import (
    check_weights as check_weights,
    class_array as class_array,
    encode_classes as encode_classes,
    encode_classes_as as encode_classes_as,
    numeric_target as numeric_target,
)
