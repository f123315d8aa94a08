from .loop import train as train
from .optimizer import RowTransformation as RowTransformation
from .optimizer import SparseRows as SparseRows
from .optimizer import apply_updates as apply_updates
from .optimizer import row_adagrad as row_adagrad
from .step import Batch as Batch
from .step import TrainState as TrainState
from .step import train_step as train_step
