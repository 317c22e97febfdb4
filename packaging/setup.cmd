@echo off
rem The slow half of run.cmd: obtains uv and Python, and installs Harken in .venv. `setup.cmd train` adds the trainer.
setlocal
cd /d "%~dp0.."
if not defined HARKEN_LLAMA_INDEX set "HARKEN_LLAMA_INDEX=https://abetlen.github.io/llama-cpp-python/whl"
if not defined UV_SYSTEM_CERTS set "UV_SYSTEM_CERTS=1"
set /p python_version=<.python-version
set "PATH=%CD%\.uv\bin;%PATH%"

uv --version >nul 2>nul
if not errorlevel 1 goto create_environment
echo harken: installing uv in "%CD%\.uv"
set "UV_UNMANAGED_INSTALL=%CD%\.uv\bin"
powershell -NoProfile -ExecutionPolicy Bypass -Command "Invoke-RestMethod https://astral.sh/uv/install.ps1 | Invoke-Expression"
uv --version >nul 2>nul
if errorlevel 1 (
  echo harken: uv could not be installed. Check the network, or install uv and start run again.
  exit /b 1
)

:create_environment
if "%~1"=="train" goto install_trainer
".venv\Scripts\python.exe" -c "import sys; sys.exit(not sys.version.startswith('%python_version%.'))" 2>nul
if not errorlevel 1 goto install_packages
echo harken: making a Python %python_version% environment in "%CD%\.venv"
uv venv --quiet --clear --no-project --python "cpython@%python_version%+gil" .venv
if errorlevel 1 exit /b 1

:install_packages
set "install=uv pip install --quiet --python .venv --constraint constraints.txt"
echo harken: installing llama.cpp
%install% --default-index "%HARKEN_LLAMA_INDEX%/cpu" --only-binary :all: --no-deps llama-cpp-python
if errorlevel 1 echo harken: there is no prebuilt llama.cpp. Compiling it needs Visual Studio's C++ build tools.
set "target=."
nvidia-smi -L >nul 2>nul
if not errorlevel 1 set "target=.[gpu]"
echo harken: installing Python packages
%install% --compile-bytecode --editable "%target%"
if errorlevel 1 exit /b 1
%install% --no-deps resemblyzer
exit /b %errorlevel%

:install_trainer
echo harken: installing PyTorch and TRL in "%CD%\.venv\training", which takes several GB
uv venv --quiet --allow-existing --no-project --python "cpython@%python_version%+gil" .venv\training
if errorlevel 1 exit /b 1
rem PyPI's PyTorch for Windows has no GPU support, so uv chooses among PyTorch's own builds.
uv pip install --quiet --python .venv\training --constraint constraints.txt --torch-backend auto trl peft gguf
exit /b %errorlevel%
