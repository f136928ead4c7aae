from .estimators.boosted import C45BoostClassifier as C45BoostClassifier
from .estimators.rules import C45RulesClassifier as C45RulesClassifier
from .estimators.tree import C45Classifier as C45Classifier, load as load
from .methods.crossval import cross_validate as cross_validate
from .models.boosted import BoostedModel as BoostedModel
from .models.rules import RulesModel as RulesModel
from .models.tree import TreeModel as TreeModel
from .options import Options as Options
