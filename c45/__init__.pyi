from .boost_estimator import C45BoostClassifier as C45BoostClassifier
from .boosted import BoostedModel as BoostedModel
from .crossval import cross_validate as cross_validate
from .estimator import C45Classifier as C45Classifier, load as load
from .model import TreeModel as TreeModel
from .options import Options as Options
from .rules.estimator import C45RulesClassifier as C45RulesClassifier
from .rules.model import RulesModel as RulesModel
