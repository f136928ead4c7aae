from .explaining import explanations as explanations
from .importance import attribute_usage as attribute_usage, importances as importances
from .nested import nested_nodes as nested_nodes
from .pictures.dot import tree_dot as tree_dot
from .pictures.plot import plot_tree as plot_tree
from .pictures.svg import tree_svg as tree_svg
from .sql.rules import rules_sql as rules_sql
from .sql.trees import trees_sql as trees_sql
from .text import tree_lines as tree_lines
from .webpage.folding import notebook_view as notebook_view
from .webpage.rules import rules_page as rules_page
from .webpage.trees import trees_page as trees_page
