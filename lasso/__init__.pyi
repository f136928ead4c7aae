from .column_blocks import ColumnBlocks as ColumnBlocks
from .estimators import (
    ElasticNet as ElasticNet,
    ElasticNetCV as ElasticNetCV,
    GroupLasso as GroupLasso,
    GroupLassoCV as GroupLassoCV,
    Lasso as Lasso,
    LassoCV as LassoCV,
    SparseGroupLasso as SparseGroupLasso,
    SparseGroupLassoCV as SparseGroupLassoCV,
    load as load,
    path as path,
)
from .logistic.estimators import (
    LogisticRegression as LogisticRegression,
    LogisticRegressionCV as LogisticRegressionCV,
)
