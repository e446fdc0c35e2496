"""A FastAPI project of 15 files, three of them tests. Its routers import schemas that are not there yet."""

RESOURCES = ("user", "post", "comment", "tag")


def _model(name):
    return f"""\
from sqlalchemy import Column, Integer, String

from app.database import Base


class {name.title()}(Base):
    __tablename__ = "{name}s"

    id = Column(Integer, primary_key=True)
    name = Column(String, nullable=False)
"""


def _router(*names):
    imports = "".join(f"from app.schemas.{name} import {name.title()}Out\n" for name in names)
    routes = "".join(
        f"""

@router.get("/{name}s", response_model=list[{name.title()}Out])
def list_{name}s(db=Depends(get_db)):
    return db.query(models.{name.title()}).all()
"""
        for name in names
    )
    return f"""\
from fastapi import APIRouter, Depends

from app import models
from app.database import get_db
{imports}
router = APIRouter()
{routes}"""


def _test(name):
    return f"""\
from fastapi.testclient import TestClient

from app.main import app


def test_list_{name}s():
    assert TestClient(app).get("/{name}s").status_code == 200
"""


def schema(name):
    return f"from pydantic import BaseModel\n\n\nclass {name.title()}Out(BaseModel):\n    id: int\n    name: str\n"


BUG = "    if verify_password(password, user.password_hash):"
FIX = "    if user is None or not verify_password(password, user.password_hash):"

BLOG = {
    "README.md": "# Blog\n\nRun it with `uvicorn app.main:app`.\n",
    "requirements.txt": "fastapi\nsqlalchemy\npasslib\nuvicorn\n",
    "app/__init__.py": "",
    "app/main.py": """\
from fastapi import FastAPI

from app.routers import comments, posts, users

app = FastAPI(title="Blog")
for module in (users, posts, comments):
    app.include_router(module.router)
""",
    "app/database.py": """\
from sqlalchemy import create_engine
from sqlalchemy.orm import declarative_base, sessionmaker

Base = declarative_base()
Session = sessionmaker(create_engine("sqlite:///blog.db"))


def get_db():
    with Session() as session:
        yield session
""",
    "app/security.py": """\
from passlib.hash import argon2


def verify_password(password, hashed):
    return argon2.verify(password, hashed)
""",
    "app/models/__init__.py": "from .content import Comment, Post, Tag\nfrom .user import User\n",
    "app/models/user.py": _model("user") + "    password_hash = Column(String)\n",
    "app/models/content.py": _model("post") + "".join(_model(n).partition("import Base\n")[2] for n in RESOURCES[2:]),
    "app/routers/users.py": "from app.security import verify_password\n"
    + _router("user").replace("Depends\n", "Depends, HTTPException\n", 1)
    + f"""

@router.post("/login")
def login(name: str, password: str, db=Depends(get_db)):
    user = db.query(models.User).filter_by(name=name).first()
{BUG}
        raise HTTPException(401)
    return {{"id": user.id}}
""",
    "app/routers/posts.py": _router("post", "tag"),
    "app/routers/comments.py": _router("comment"),
    **{f"tests/test_{name}s.py": _test(name) for name in RESOURCES[:3]},
}
