import pytest

import playground as pg


@pytest.mark.parametrize("base_class", [pg.Stage, pg.Smoother, pg.Tokenizer])
def test_every_subclass_is_exported_from_the_package(base_class):
    for name, subclass in base_class.get_subclasses().items():
        assert name in pg.__all__
        assert getattr(pg, name) is subclass
