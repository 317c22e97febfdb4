@echo off
rem run [ARGS]  On Windows: install whatever is missing, then be `harken ARGS`.
rem run train [ARGS]  The same with PyTorch and TRL.
setlocal
set "root=%~dp0"
set "venv=%root%.venv"
rem The stamp lists the checkout's path and everything that decides what is installed.
set "stamp=%venv%\installed-app"
set "expected_stamp=%TEMP%\harken-stamp-%RANDOM%%RANDOM%"
>"%expected_stamp%" echo "%root%"
for %%f in (.python-version pyproject.toml constraints.txt) do >>"%expected_stamp%" type "%root%%%f"
if not exist "%venv%\Scripts\python.exe" goto install
if not exist "%stamp%" goto install
fc /b "%stamp%" "%expected_stamp%" >nul 2>nul
if errorlevel 1 goto install
del "%expected_stamp%"
goto start

:install
call "%root%packaging\setup.cmd" <nul 1>&2
if errorlevel 1 (
  del "%expected_stamp%"
  exit /b 1
)
move /y "%expected_stamp%" "%stamp%" >nul

:start
if not "%~1"=="train" goto run
for %%o in (--list --use --revert --help) do if "%~2"=="%%o" goto run
fc /b "%stamp%" "%venv%\training\installed" >nul 2>nul
if not errorlevel 1 goto run
call "%root%packaging\setup.cmd" train <nul 1>&2
if errorlevel 1 exit /b 1
copy /y "%stamp%" "%venv%\training\installed" >nul

:run
"%venv%\Scripts\python.exe" -P -m assistant %*
exit /b %errorlevel%
