function varargout = nvcc(varargin)
%NVCC Compile CUDA from MATLAB or Octave, through cukit.
%   NVCC('example.cu') makes example.ptx in the current folder, for parallel.gpu.CUDAKernel.
%   NVCC('--dryrun -ptx', 'example.cu') and NVCC --help hand their arguments to nvcc.
%   NVCC -config chooses the toolkit and the host compiler again. The first call does so by itself.
%
%   An argument is split at spaces, except inside double quotes, or when the whole of it names a file
%   or folder or follows -o. Nothing in it is expanded by a shell.
%
%   [STATUS, OUTPUT] = NVCC(...) returns nvcc's exit code and all that it printed. When nothing is asked
%   back the output is shown, and a failure raises the error nvcc:failed.
%
%   cukit is the program that the variable CUKIT names, or the one installed with this file, or on PATH.

nargoutchk(0, 2);
words = words_of(varargin);
if numel(words) == 1 && ~isempty(regexpi(words{1}, '^[^-].*\.cu$', 'once'))
    words = [{'build', '--emit', 'ptx'}, words];
else
    words = [{'nvcc'}, words];
end
[status, output] = run_program([{find_cukit()}, words]);

if nargout > 0
    results = {status, output};
    varargout = results(1:nargout);
elseif status == 0
    fprintf('%s', output);
else
    error('nvcc:failed', 'nvcc failed with exit code %d:\n%s', status, strtrim(output));
end
end

function words = words_of(given)
words = {};
for index = 1:numel(given)
    text = given{index};
    if isa(text, 'string') && isscalar(text)
        text = char(text);
    end
    if ~ischar(text) || size(text, 1) > 1 || any(text == 0 | text == 10 | text == 13)
        error('nvcc:usage', 'argument %d of nvcc must be one line of text', index);
    end
    follows_output = ~isempty(words) && any(strcmp(words{end}, {'-o', '--output-file'}));
    if follows_output || isfile(text) || isfolder(text)
        words{end + 1} = text; %#ok<AGROW>
    elseif mod(sum(text == '"'), 2) == 1
        error('nvcc:usage', 'argument %d of nvcc has a quote that is never closed: %s', index, text);
    else
        pieces = regexp(text, '(?:"[^"]*"|[^\s"])+', 'match');
        words = [words, strrep(pieces, '"', '')]; %#ok<AGROW>
    end
end
end

function program = find_cukit()
program = getenv('CUKIT');
if ~isempty(program)
    if ~isfile(program)
        error('nvcc:noCukit', 'the variable CUKIT names %s, which is not a file', program);
    end
    return
end
name = 'cukit';
if ispc
    name = 'cukit.exe';
end
here = fileparts(mfilename('fullpath'));
% A MATLAB started from the desktop has not read the shell's profile, which adds ~/.local/bin.
folders = [{here, fullfile(here, '..', '..', '..', 'bin')}, strsplit(getenv('PATH'), pathsep), ...
           {fullfile(getenv('HOME'), '.local', 'bin')}];
for index = 1:numel(folders)
    program = fullfile(folders{index}, name);
    if ~isempty(folders{index}) && isfile(program)
        return
    end
end
error('nvcc:noCukit', 'cannot find %s; put it on PATH, or name it with setenv(''CUKIT'', FILE)', name);
end

function [status, output] = run_program(words)
if ispc
    % Backslashes double before a quote, and so do quotes. cmd.exe has no escape for %, but does not
    % expand again what a variable gave it.
    quoted = strrep(regexprep(words, '(\\+)("|$)', '$1$1$2'), '"', '""');
    restore = set_until_return('CUKIT_MATLAB_LINE', ['"', strjoin(quoted, '" "'), '"']); %#ok<NASGU>
    command = '%CUKIT_MATLAB_LINE% <NUL 2>&1';
else
    if ~exist('OCTAVE_VERSION', 'builtin')
        % MATLAB puts its own, older C++ library first, which compilers cannot start with.
        folders = strsplit(getenv('LD_LIBRARY_PATH'), pathsep);
        others = folders(~strncmp(folders, matlabroot, numel(matlabroot)));
        restore = set_until_return('LD_LIBRARY_PATH', strjoin(others, pathsep)); %#ok<NASGU>
    end
    command = ['''', strjoin(strrep(words, '''', '''\'''''), ''' '''), ''' </dev/null 2>&1'];
end
[status, output] = system(command);
end

function restore = set_until_return(name, value)
before = getenv(name);
restore = onCleanup(@() setenv(name, before));
setenv(name, value);
end
