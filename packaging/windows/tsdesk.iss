; Inno Setup 6.3 or later makes an installer of dist\tsdesk: iscc packaging\windows\tsdesk.iss
#define Bundle "..\..\dist\tsdesk"
#define VersionFile FileOpen(AddBackslash(SourcePath) + Bundle + "\VERSION.txt")
#define Version FileRead(VersionFile)

[Setup]
AppId=tsdesk
AppName=tsdesk
AppVersion={#Version}
DefaultDirName={autopf}\tsdesk
DisableProgramGroupPage=yes
PrivilegesRequired=lowest
ArchitecturesAllowed=x64compatible
ArchitecturesInstallIn64BitMode=x64compatible
ChangesAssociations=yes
UninstallDisplayIcon={app}\tsdesk.exe
OutputDir=..\..\dist
OutputBaseFilename=tsdesk-setup

[Files]
Source: "{#Bundle}\*"; DestDir: "{app}"; Flags: recursesubdirs ignoreversion

[Icons]
Name: "{autoprograms}\tsdesk"; Filename: "{app}\tsdesk.exe"

[Registry]
Root: HKA; Subkey: "Software\Classes\.tsdesk"; ValueType: string; ValueData: "tsdesk.Project"; Flags: uninsdeletevalue
Root: HKA; Subkey: "Software\Classes\tsdesk.Project"; ValueType: string; ValueData: "tsdesk project"; Flags: uninsdeletekey
Root: HKA; Subkey: "Software\Classes\tsdesk.Project\DefaultIcon"; ValueType: string; ValueData: "{app}\tsdesk.exe,0"
Root: HKA; Subkey: "Software\Classes\tsdesk.Project\shell\open\command"; ValueType: string; ValueData: """{app}\tsdesk.exe"" ""%1"""

[Run]
Filename: "{app}\tsdesk.exe"; Description: "Open tsdesk"; Flags: nowait postinstall skipifsilent
